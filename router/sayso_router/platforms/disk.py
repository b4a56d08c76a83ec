"""Makes files durable and private, and tells whether a folder is on another machine."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

# Whether closing any descriptor of a file drops all of the process's locks on it. On Windows it
# does not, and there a file that is left open cannot be renamed or deleted.
CLOSING_DROPS_LOCKS = sys.platform != "win32"
# As `mount` names them. The last line has the folders that a virtual machine shares with its host.
_NETWORK_FILE_SYSTEMS = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "webdav", "davfs", "sshfs"),
    *("ceph", "glusterfs", "lustre", "gpfs", "beegfs", "rclone", "s3fs", "gcsfuse"),
    *("9p", "drvfs", "virtiofs", "vboxsf", "vmhgfs-fuse", "prl_fs"),
}


def flush(path: Path) -> None:
    """Returns once a file's content, or a folder's list of names, would survive a power cut."""
    if sys.platform == "win32" and path.is_dir():
        return  # A folder cannot be opened there. NTFS journals its changes.
    # Windows flushes only what is open for writing, and elsewhere a folder cannot be.
    descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    try:
        flush_descriptor(descriptor)
    finally:
        os.close(descriptor)


def flush_descriptor(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # A plain fsync leaves the data in the drive's cache. Some file systems offer only that.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def create_private(path: Path) -> None:
    """Makes an empty file that other users cannot open. It must not exist yet."""
    if sys.platform == "win32":
        from sayso_router.platforms import access_lists

        access_lists.create_private(path)
    else:
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))


def copy_access(source: Path, target: Path) -> None:
    """Opens `target` to the same users as `source`, as far as this user may."""
    if sys.platform == "win32":
        from sayso_router.platforms import access_lists

        with suppress(OSError):  # FAT has no access lists.
            access_lists.copy(source, target)
    else:
        status = source.stat()
        target.chmod(stat.S_IMODE(status.st_mode))
        with suppress(PermissionError):
            os.chown(target, status.st_uid, status.st_gid)


def network_file_system(folder: Path) -> str | None:
    """The kind of file system that holds the folder, if it is one that other machines can share."""
    folder = folder.resolve()
    if sys.platform == "win32":  # `resolve` has replaced a mapped drive's letter with its share.
        return "SMB" if folder.drive.startswith("\\\\") and ":" not in folder.drive else None
    import psutil

    # A later mount hides an earlier one in the same place.
    mounts = {Path(each.mountpoint): each.fstype for each in psutil.disk_partitions(all=True)}
    kind = next((mounts[each] for each in (folder, *folder.parents) if each in mounts), "")
    return kind if kind.removeprefix("fuse.") in _NETWORK_FILE_SYSTEMS else None
