// Signs this node's emissions, and keeps its streams in order (EM-17, EM-18, EM-21).

import { randomBytes } from "node:crypto";
import { type Hex, hash, hex, unhex } from "../format/bytes.js";
import type { ValueMap } from "../format/cbor.js";
import { type Contents, makeBody, readContent } from "../format/content.js";
import { checkItem, type Emission } from "../format/emission.js";
import { writeEnvelope } from "../format/envelope.js";
import { Fault } from "../format/fault.js";
import { isLocal } from "../format/names.js";
import type { RevocationPart } from "../format/revocation.js";
import type { Identity } from "./identity.js";
import type { Standing } from "./standing.js";
import type { Store, Table } from "./store.js";

/** Where an emission stands, which sealed content is bound to. */
export type Place = Pick<Emission, "node" | "actor" | "area" | "stream" | "seq">;

export type Draft = {
  kind: keyof Contents;
  content: ValueMap | ((salt: Buffer, place: Place) => ValueMap);
  /** Left out where the node speaks for itself. */
  actor?: string;
  area?: string;
  to?: Hex;
  toActor?: string;
  expires?: number;
  withdraws?: Hex[];
};

type Tip = { stream: Hex; seq: number; id: Hex };

/** Others do not keep all of these kinds, so a shared stream would be full of gaps. */
const startsOwnStream = (kind: string) => kind === "card" || kind === "receipt";

/** One stream for each area and each address. Only the latter expire, so none mixes the two (EM-18). */
const destinationOf = ({ area, to, toActor }: Draft | Emission) => area ?? `${toActor ?? ""}@${to}`;

export class Author {
  private readonly tips: Table<Tip>;
  /** Under the present key: the tips of abandoned streams, and all mail and receipts (REV-10). */
  private readonly heads: Table<true>;

  constructor(
    store: Store,
    private readonly identity: Identity,
  ) {
    this.tips = store.table("stream tips");
    this.heads = store.table("own heads");
  }

  /** Signs, and moves the stream on. The caller stores the emission in the same commit. */
  emit(draft: Draft): Emission {
    return this.adopt(this.sign(draft));
  }

  /** Signs, and changes nothing. `after` is an emission of the same stream that is yet to be adopted. */
  sign(draft: Draft, after?: Emission): Emission {
    const { kind, content, actor = "node", area, to, toActor, expires, withdraws } = draft;
    const tip = startsOwnStream(kind) ? undefined : (after ?? this.tips.get(destinationOf(draft)));
    const stream = tip?.stream ?? hex(randomBytes(16));
    const seq = (tip?.seq ?? 0) + 1;
    const place = { node: this.identity.node, actor, area, stream, seq };
    const body = makeBody(typeof content === "function" ? (salt) => content(salt, place) : content);
    if (!readContent(kind, body)) throw new Fault("bad-body", `the content breaks the schema of ${kind}`);
    const envelope = writeEnvelope(this.identity.signer, {
      v: 1,
      kind,
      node: unhex(this.identity.node),
      grant: this.identity.grant,
      actor,
      stream: unhex(stream),
      seq,
      prev: tip && unhex(tip.id),
      time: Date.now(),
      expires,
      area,
      to: to === undefined ? undefined : unhex(to),
      to_actor: toActor,
      withdraws: withdraws?.length ? withdraws.map(unhex) : undefined,
      body: hash(body),
    });
    // Say nothing that others would refuse.
    return checkItem([envelope, body]);
  }

  adopt(emission: Emission): Emission {
    const { kind, stream, seq, id } = emission;
    if (!startsOwnStream(kind)) this.tips.set(destinationOf(emission), { stream, seq, id });
    if (emission.to) this.heads.set(id, true);
    return emission;
  }

  /** For each arrival that is not in the journal. In a stream of ours it means a backup or a clone (EM-21). */
  noticeArrival(emission: Emission): void {
    if (emission.node !== this.identity.node || this.heads.get(emission.id)) return;
    for (const [destination, tip] of this.tips.rows) {
      if (tip.stream === emission.stream) this.endStream(destination, tip);
    }
  }

  /**
   * Changes to new keys, and returns the revocation of the old signing key. It spares what has standing
   * now, and all that was signed here, of which a revocation made elsewhere may not have known (REV-9).
   * Others may hold just the start of a stream, so among what it spares, each removal is a head of its
   * own (GRP-31), and so is each of `cutOffAt` (GRP-32).
   */
  rotate(standing: Standing, cutOffAt: ReadonlySet<Hex> = new Set()): RevocationPart[] {
    const { node, key } = this.identity;
    for (const [destination, tip] of this.tips.rows) this.endStream(destination, tip);
    const heads = new Set([...standing.headsOf(node, key), ...this.heads.rows.keys()]);
    for (const { id, kind } of standing.keptBy(node, key, [...heads])) {
      if (kind === "group-removal" || cutOffAt.has(id)) heads.add(id);
    }
    this.heads.clear();
    return this.identity.rotate(standing.revocationNumber(node, key) ?? 1, [...heads], Date.now());
  }

  private endStream(destination: string, tip: Tip): void {
    this.tips.delete(destination);
    if (!isLocal(destination)) this.heads.set(tip.id, true);
  }
}
