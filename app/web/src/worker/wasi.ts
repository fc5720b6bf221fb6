// The system calls that Lua's C library imports. The sandbox gives scripts no files, clock or environment.

const SUCCESS = 0;
const BAD_DESCRIPTOR = 8;
const NOT_IMPLEMENTED = 52;

let memory: WebAssembly.Memory | undefined;

export function useMemory(own: WebAssembly.Memory): void {
  memory = own;
}

function zero(address: number, bytes: number): number {
  new Uint8Array(memory?.buffer ?? new ArrayBuffer(0)).fill(0, address >>> 0, (address >>> 0) + bytes);
  return SUCCESS;
}

const notImplemented = (): number => NOT_IMPLEMENTED;

export const clock_time_get = (_clock: number, _precision: bigint, time: number): number => zero(time, 8);
export const environ_sizes_get = (count: number, bytes: number): number => zero(count, 4) | zero(bytes, 4);
export const random_get = zero;
export const environ_get = (): number => SUCCESS;
// This ends the library's search for folders that have been opened for it.
export const fd_prestat_get = (): number => BAD_DESCRIPTOR;
export const proc_exit = (status: number): never => {
  throw new Error(`the C library exited with ${status}`);
};
export {
  notImplemented as fd_close,
  notImplemented as fd_fdstat_get,
  notImplemented as fd_fdstat_set_flags,
  notImplemented as fd_prestat_dir_name,
  notImplemented as fd_read,
  notImplemented as fd_renumber,
  notImplemented as fd_seek,
  notImplemented as fd_write,
  notImplemented as path_open,
  notImplemented as path_remove_directory,
  notImplemented as path_rename,
  notImplemented as path_unlink_file,
};
