// Namespaces leave four ways out, which this system call filter closes: virtual machine sockets, which belong to no
// network namespace; io_uring, which opens sockets without the `socket` call; the kernel's keyring; and moving to a
// namespace without our mounts, from which the files under them can be renamed and deleted.

interface Architecture {
  /** Its `AUDIT_ARCH_*` value. */
  readonly id: number;
  readonly socket: number;
  /** `add_key`, `request_key` and `keyctl`. */
  readonly keyring: readonly number[];
  /** `pivot_root` and `umount2`. */
  readonly unmounting: readonly number[];
}

const ARCHITECTURES: Partial<Record<NodeJS.Architecture, Architecture>> = {
  x64: { id: 0xc000003e, socket: 41, keyring: [248, 249, 250], unmounting: [155, 166] },
  arm64: { id: 0xc00000b7, socket: 198, keyring: [217, 218, 219], unmounting: [41, 39] },
};
const IO_URING_SETUP = 425;
/** `open_tree`, `fsmount` and `open_tree_attr`, which can make a mount namespace from nothing. */
const NEW_MOUNT_TREE = [428, 432, 467];
const FIRST_X32_CALL = 0x40000000;
const AF_VSOCK = 40;

const OFFSET = { call: 0, architecture: 4, firstArgument: 16 };
const [LOAD, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x15, 0x35, 0x06];
const [ALLOW, FAIL_WITH_ENOSYS] = [0x7fff0000, 0x00050026];

type Target = "next" | "allow" | "refuse";
type Instruction = readonly [code: number, operand: number, ifTrue?: Target, ifFalse?: Target];

/** A classic BPF program, as bubblewrap's `--seccomp` reads it. `undefined` on a processor that is not known here. */
export function seccompFilter(): Buffer | undefined {
  const architecture = ARCHITECTURES[process.arch];
  if (!architecture) return undefined;
  const refused = [...architecture.keyring, ...architecture.unmounting, ...NEW_MOUNT_TREE, IO_URING_SETUP];
  const program: Instruction[] = [
    // A 32-bit program numbers its calls differently, and would slip past.
    [LOAD, OFFSET.architecture],
    [IF_EQUAL, architecture.id, "next", "refuse"],
    [LOAD, OFFSET.call],
    [IF_AT_LEAST, FIRST_X32_CALL, "refuse"],
    ...refused.map((call): Instruction => [IF_EQUAL, call, "refuse"]),
    [IF_EQUAL, architecture.socket, "next", "allow"],
    [LOAD, OFFSET.firstArgument],
    [IF_EQUAL, AF_VSOCK, "refuse"],
    [RETURN, ALLOW],
    [RETURN, FAIL_WITH_ENOSYS],
  ];
  const bytes = Buffer.alloc(program.length * 8);
  program.forEach(([code, operand, ifTrue = "next", ifFalse = "next"], index) => {
    const jumps = { next: 0, allow: program.length - index - 3, refuse: program.length - index - 2 };
    bytes.writeUInt16LE(code, index * 8);
    bytes.writeUInt8(jumps[ifTrue], index * 8 + 2);
    bytes.writeUInt8(jumps[ifFalse], index * 8 + 3);
    bytes.writeUInt32LE(operand, index * 8 + 4);
  });
  return bytes;
}
