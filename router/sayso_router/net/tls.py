"""TLS 1.3 with throwaway certificates. The handshake of spec/links.md does the authenticating."""

import datetime
import os
import ssl
import tempfile
from functools import cache
from hashlib import sha256
from pathlib import Path


@cache
def client_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE  # LINK-2
    return context


def outer_context() -> ssl.SSLContext:
    """For a web server or a proxy. It is made anew, so a running node sees a root that is added."""
    context = ssl.create_default_context()
    context.set_alpn_protocols(["http/1.1"])
    return context


@cache
def server_context() -> tuple[ssl.SSLContext, bytes]:
    """A context with a certificate made for this process, and that certificate's hash."""
    # Slow to load, and a node that only dials never needs them.
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "sayso")])
    certificate = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=datetime.datetime(2000, 1, 1),
        not_valid_after=datetime.datetime(9999, 12, 31),
    ).sign(key, hashes.SHA256())
    # `ssl` loads keys only from files, so the key touches the disk only under this password.
    password = os.urandom(32).hex().encode()
    pem = serialization.Encoding.PEM
    locked = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.BestAvailableEncryption(password)
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.num_tickets = 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "listener.pem")
        path.write_bytes(locked + certificate.public_bytes(pem))
        context.load_cert_chain(path, password=password)
    return context, sha256(certificate.public_bytes(serialization.Encoding.DER)).digest()
