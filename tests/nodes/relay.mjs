/** Copies bytes both ways between two sockets, until either closes. */
export function relay(one, other) {
  one.pipe(other).pipe(one);
  one.on("error", () => other.destroy());
  other.on("error", () => one.destroy());
}
