import { messageOf } from "../../support/errors.ts";
import { expectOk, readBody, send } from "../common/http.ts";
import { HttpError, type JsonObject } from "./server.ts";

const EXPIRY_MS = 600_000;

interface Room {
  cache: Promise<Buffer | undefined>;
  fill(cache: Buffer | undefined): void;
  expiry: NodeJS.Timeout;
}

/** Where a prefill worker leaves each cache for its decode worker. Either may come first. */
export class Rooms {
  readonly #rooms = new Map<string, Room>();

  /** No cache means that the prefill failed. */
  leave(name: string, cache: Buffer | undefined): void {
    this.#open(name).fill(cache);
  }

  async collect(name: string): Promise<Buffer> {
    const room = this.#open(name);
    const cache = await room.cache;
    clearTimeout(room.expiry);
    this.#rooms.delete(name);
    if (!cache) throw new HttpError(500, `no KV cache was left in room ${name}`);
    return cache;
  }

  #open(name: string): Room {
    const known = this.#rooms.get(name);
    if (known) return known;
    let fill: Room["fill"] = () => {};
    const cache = new Promise<Buffer | undefined>((resolve) => {
      fill = resolve;
    });
    const expiry = setTimeout(() => {
      fill(undefined);
      this.#rooms.delete(name);
    }, EXPIRY_MS);
    const room = { cache, fill, expiry };
    this.#rooms.set(name, room);
    return room;
  }
}

/** The fields are SGLang's, so that its router can pair our workers. */
export function roomOf(body: JsonObject): string {
  return bootstrapField(body, "bootstrap_room");
}

export async function fetchCache(body: JsonObject): Promise<Buffer> {
  const peer = `${bootstrapField(body, "bootstrap_host")}:${bootstrapField(body, "bootstrap_port")}`;
  const url = `http://${peer}/kv?room=${encodeURIComponent(roomOf(body))}`;
  try {
    return await readBody(await expectOk(await send(url)));
  } catch (error) {
    throw new HttpError(502, `KV transfer from ${peer} failed: ${messageOf(error)}`);
  }
}

function bootstrapField(body: JsonObject, name: string): string {
  const [value] = [body[name]].flat();
  if (value === undefined || value === null) {
    throw new HttpError(400, `${name} is missing: a prefill or decode worker takes requests only from a router`);
  }
  return String(value);
}
