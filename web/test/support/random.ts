import { blake3 } from "@noble/hashes/blake3.js";
import { type Hex, toHex } from "../../src/bytes.js";

/** A seeded source of choices: the same seed gives the same files on every machine. */
export class Random {
  private readonly stream;

  constructor(seed: string) {
    this.stream = blake3.create().update(Buffer.from(seed));
  }

  bytes(length: number): Buffer {
    return Buffer.from(this.stream.xof(length));
  }

  hex(length = 32): Hex {
    return toHex(this.bytes(length));
  }

  /** From 0 up to, but not including, `limit`. */
  int(limit: number): number {
    return this.bytes(6).readUIntBE(0, 6) % limit;
  }

  oneIn(odds: number): boolean {
    return this.int(odds) === 0;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.int(items.length)] as Item;
  }

  times<Item>(count: number, make: (index: number) => Item): Item[] {
    return Array.from({ length: count }, (_, index) => make(index));
  }
}
