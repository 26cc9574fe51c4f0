/** Whether one tree starts with another, as in RFC 9162, section 2.1.4. */
import { type Algorithm, hash, type Hex } from "../bytes.js";

/** A tree's size and root. A root alone does not fix a size. */
export interface Head {
  size: number;
  root: Hex;
}

/** Whether `proof` shows that `later` extends `earlier`. Equal trees need an empty one, and no tree is empty. */
export function isConsistent(
  algorithm: Algorithm,
  earlier: Head,
  later: Head,
  proof: readonly Hex[],
): boolean {
  if (earlier.size === 0 || earlier.size > later.size) return false;
  if (earlier.size === later.size) return earlier.root === later.root && proof.length === 0;

  // Climb from the earlier tree's last leaf to its last peak. Sizes reach 2^53, so this divides and never shifts.
  let at = earlier.size - 1;
  let last = later.size - 1;
  const climb = (): void => {
    at = Math.floor(at / 2);
    last = Math.floor(last / 2);
  };
  while (at % 2 === 1) climb();

  // The proof leaves that peak out if it is the whole earlier tree.
  const [peak, ...path] = at === 0 ? [earlier.root, ...proof] : proof;
  if (!peak) return false;
  let earlierRoot = peak;
  let laterRoot = peak;
  let used = 0;
  while (last > 0) {
    const isRightChild = at % 2 === 1;
    const hasSibling = isRightChild || at < last;
    climb();
    if (!hasSibling) continue;
    const sibling = path[used++];
    if (!sibling) return false;
    if (isRightChild) earlierRoot = hash(algorithm, "0x01", sibling, earlierRoot);
    laterRoot = hash(algorithm, "0x01", ...(isRightChild ? [sibling, laterRoot] : [laterRoot, sibling]));
  }
  return used === path.length && earlierRoot === earlier.root && laterRoot === later.root;
}
