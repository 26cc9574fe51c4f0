/** `JSON.stringify` drops or rewrites what JSON cannot hold, and a record must say what its caller said. */
import { quote } from "../fault.js";
import { FILE_DEPTH } from "../json.js";
import { ClientError } from "./error.js";

/** By the length of its chain of prototypes, so that an object from another realm counts too. */
function isPlain(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

function refuse(path: string[], what: string): never {
  const place = path.length > 0 ? quote(path.join(".")) : "the value";
  throw new ClientError("bad_value", `${place} is ${what}, which JSON cannot keep`);
}

function copy(value: unknown, path: string[]): unknown {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number") {
    if (Object.is(value, -0)) refuse(path, "-0");
    return Number.isFinite(value) ? value : refuse(path, String(value));
  }
  if (typeof value !== "object") refuse(path, value === undefined ? "undefined" : `a ${typeof value}`);
  if (path.length > FILE_DEPTH) refuse(path, "circular or nested too deeply");
  if (Object.getOwnPropertySymbols(value).length > 0) refuse(path, "an object with a symbol for a key");

  const member = (key: string, item: unknown): unknown => {
    path.push(key);
    const copied = copy(item, path);
    path.pop();
    return copied;
  };
  if (Array.isArray(value)) {
    if (Object.keys(value).length !== value.length) refuse(path, "an array with holes or named members");
    return Array.from(value, (item, at) => member(String(at), item));
  }
  if (!isPlain(value)) refuse(path, "an instance of a class");
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, member(key, item)]));
}

/** A copy of `fields` that `JSON.stringify` writes with nothing lost, or a refusal that names the place. */
export function exact(fields: unknown): object {
  const copied = copy(fields, []);
  if (typeof copied === "object" && copied !== null && !Array.isArray(copied)) return copied;
  throw new ClientError("bad_value", "expected an object of fields");
}
