/** The files that the reader has chosen or dropped, whole folders included. */
import type { Picked } from "./task.js";

export const MAX_FILES = 50_000;

export class TooManyFiles extends Error {}

export const fromPicker = (files: FileList | null): Picked[] =>
  [...(files ?? [])].map((file) => ({ path: file.webkitRelativePath || file.name, file }));

async function gather(entry: FileSystemEntry, found: Picked[]): Promise<void> {
  if (found.length > MAX_FILES) throw new TooManyFiles();
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => {
      (entry as FileSystemFileEntry).file(resolve, reject);
    });
    found.push({ path: entry.fullPath.slice(1), file });
    return;
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  // Each call gives only the next few entries of a folder, and none once all have been given.
  for (;;) {
    const some = await new Promise<FileSystemEntry[]>((resolve, reject) => {
      reader.readEntries(resolve, reject);
    });
    if (some.length === 0) return;
    for (const child of some) await gather(child, found);
  }
}

/** Chromium's newer interface to folders, which TypeScript's library does not describe. */
type Handle = { name: string } & (
  { kind: "file"; getFile: () => Promise<File> } | { kind: "directory"; values: () => AsyncIterable<Handle> }
);
type Item = DataTransferItem & { getAsFileSystemHandle?: () => Promise<Handle | null> };

async function gatherByHandle(handle: Handle, parent: string, found: Picked[]): Promise<void> {
  if (found.length > MAX_FILES) throw new TooManyFiles();
  const path = parent + handle.name;
  if (handle.kind === "file") found.push({ path, file: await handle.getFile(), mayLackSiblings: true });
  else for await (const child of handle.values()) await gatherByHandle(child, `${path}/`, found);
}

async function folderOf(
  entry: FileSystemEntry,
  handle: Promise<Handle | null> | undefined,
): Promise<Picked[]> {
  try {
    const found: Picked[] = [];
    await gather(entry, found);
    return found;
  } catch (error) {
    // Chromium refuses entries to a page that was opened from disk. Handles work there, but hide some names.
    const folder = error instanceof DOMException && (await handle);
    if (!folder) throw error;
    const found: Picked[] = [];
    await gatherByHandle(folder, "", found);
    return found;
  }
}

/** Call it within the drop event: the browser empties `transfer` afterwards. */
export async function fromDrop(transfer: DataTransfer): Promise<Picked[]> {
  const found = [...transfer.items].map(async (item: Item) => {
    const entry = item.webkitGetAsEntry();
    if (entry?.isDirectory)
      return folderOf(
        entry,
        item.getAsFileSystemHandle?.().catch(() => null),
      );
    const file = item.getAsFile();
    return file ? [{ path: file.name, file }] : [];
  });
  return (await Promise.all(found)).flat();
}

/** The name of the folder that was chosen, with a `/` after it, or of the loose file. */
export const topOf = ({ path }: Picked): string => path.slice(0, path.indexOf("/") + 1) || path;

/** A file or folder that is chosen again takes the place of the earlier one of that name. */
export function merged(before: Picked[], added: Picked[]): Picked[] {
  const replaced = new Set(added.map(topOf));
  const all = [...before.filter((picked) => !replaced.has(topOf(picked))), ...added];
  if (all.length > MAX_FILES) throw new TooManyFiles();
  return all;
}

const SYSTEM_NAME =
  /^(\.ds_store|\.localized|icon\r|thumbs\.db|ehthumbs(_vista)?\.db|desktop\.ini|\.directory|\.peaklog-tmp.*|.*:zone\.identifier)$/i;
const SYSTEM_FOLDER =
  /(^|\/)(\.spotlight-v100|\.fseventsd|\.trashes|\.temporaryitems|\$recycle\.bin|system volume information)\//i;
const APPLE_DOUBLE = "0,5,22,7";

/** Whether the name is one that an operating system gives its own files. */
export const hasSystemName = ({ path, file }: Picked): boolean =>
  SYSTEM_NAME.test(file.name) || SYSTEM_FOLDER.test(path);

/** macOS keeps the attributes of `NAME` in `._NAME`, which can look like a receipt. */
export async function isAppleDouble({ file }: Picked): Promise<boolean> {
  if (!file.name.startsWith("._")) return false;
  const start = await file
    .slice(0, 4)
    .arrayBuffer()
    .catch(() => new ArrayBuffer(0));
  return new Uint8Array(start).join() === APPLE_DOUBLE;
}
