// Lists the files of a drop, those in folders included.

/** Files by their paths, with slashes. */
export type DroppedFiles = Map<string, Blob>;

export function byPath(files: Iterable<File>): DroppedFiles {
  return new Map([...files].map((file) => [file.webkitRelativePath || file.name, file]));
}

/** Call this while the event is being handled, since its items are gone afterwards. */
export async function readDrop(transfer: DataTransfer): Promise<DroppedFiles> {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) {
    return byPath(transfer.files);
  }
  const files: DroppedFiles = new Map();
  for (let entry = entries.pop(); entry; entry = entries.pop()) {
    if (entry.isDirectory) {
      entries.push(...(await childrenOf(entry as FileSystemDirectoryEntry)));
    } else {
      const fileEntry = entry as FileSystemFileEntry;
      files.set(entry.fullPath.slice(1), await new Promise((resolve, reject) => fileEntry.file(resolve, reject)));
    }
  }
  return files;
}

async function childrenOf(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const children: FileSystemEntry[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) {
      return children;
    }
    children.push(...batch);
  }
}
