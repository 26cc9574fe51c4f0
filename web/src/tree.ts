/**
 * Trees as in RFC 9162, section 2.1.
 *
 *         root          size 3, peaks [ab, c]
 *        /    \         path for b: [a, c]
 *      ab      c        path for c: [ab]
 */
import { type Algorithm, hash, type Hex } from "./bytes.js";

export type Side = "left" | "right";

const node = (algorithm: Algorithm, left: Hex, right: Hex): Hex => hash(algorithm, "0x01", left, right);

/**
 * The side on which each hash of a leaf's path stands, from the leaf upward. Needs `index < size`.
 * Sizes reach 2^53, so this divides where the RFC shifts.
 */
export function pathSides(index: number, size: number): Side[] {
  const sides: Side[] = [];
  for (let at = index, last = size - 1; last > 0; at = Math.floor(at / 2), last = Math.floor(last / 2)) {
    if (at % 2 === 1) sides.push("left");
    else if (at < last) sides.push("right");
  }
  return sides;
}

/** The root that `path` leads to, or null if no tree of `size` leaves has such a path at `index`. */
export function rootFromPath(
  algorithm: Algorithm,
  leaf: Hex,
  { index, size, path }: { index: number; size: number; path: Hex[] },
): Hex | null {
  if (index >= size) return null;
  const sides = pathSides(index, size);
  if (sides.length !== path.length) return null;
  return path.reduce(
    (below, sibling, level) =>
      sides[level] === "left" ? node(algorithm, sibling, below) : node(algorithm, below, sibling),
    leaf,
  );
}

/** Computes a root from leaves that arrive one by one, keeping O(log n) hashes. */
export class Peaks {
  private readonly peaks: Hex[] = [];
  private size = 0;

  constructor(private readonly algorithm: Algorithm) {}

  push(leaf: Hex): void {
    let merges = 0;
    for (let rest = this.size++; rest % 2 === 1; rest = (rest - 1) / 2) merges++;
    this.peaks.push(this.fold(this.peaks.splice(this.peaks.length - merges), leaf));
  }

  copy(): Peaks {
    const copy = new Peaks(this.algorithm);
    copy.peaks.push(...this.peaks);
    copy.size = this.size;
    return copy;
  }

  /** Null while there is no leaf. */
  root(): Hex | null {
    const last = this.peaks.at(-1);
    return last ? this.fold(this.peaks.slice(0, -1), last) : null;
  }

  private fold(lefts: Hex[], last: Hex): Hex {
    return lefts.reduceRight((right, left) => node(this.algorithm, left, right), last);
  }
}
