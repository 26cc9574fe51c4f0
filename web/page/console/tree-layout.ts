/** Places the nodes of a tree in rows, as closely as they can stand. A node is one column wide. */

export interface Placed<Item> {
  item: Item;
  parent: Placed<Item> | null;
  children: Placed<Item>[];
  /** How many steps it is from the root. */
  depth: number;
  /** Of its left edge. It may lie between two whole numbers. */
  column: number;
}

/** Every node, each before its children. */
export function layOut<Item>(root: Item, childrenOf: (item: Item) => Item[]): Placed<Item>[] {
  /** A subtree, with its root first and in column 0. */
  function place(item: Item, parent: Placed<Item> | null): Placed<Item>[] {
    const node: Placed<Item> = {
      item,
      parent,
      children: [],
      depth: parent ? parent.depth + 1 : 0,
      column: 0,
    };
    const below: Placed<Item>[] = [];
    /** By depth, the first column that the subtrees so far leave free. */
    const free = new Map<number, number>();
    for (const child of childrenOf(item)) {
      const subtree = place(child, node);
      const shift = Math.max(
        ...subtree.map(({ depth, column }) => (free.get(depth) ?? -Infinity) - column),
        0,
      );
      for (const placed of subtree) placed.column += shift;
      for (const { depth, column } of subtree)
        free.set(depth, Math.max(free.get(depth) ?? -Infinity, column + 1));
      node.children.push(...subtree.slice(0, 1));
      below.push(...subtree);
    }
    const middle = (node.children.at(-1)?.column ?? 0) / 2;
    for (const placed of below) placed.column -= middle;
    return [node, ...below];
  }

  const all = place(root, null);
  const left = Math.min(...all.map(({ column }) => column));
  for (const placed of all) placed.column -= left;
  return all;
}
