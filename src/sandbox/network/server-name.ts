const TLS_HANDSHAKE = 22;
/** Past the record's header, the message's header, the version and the random bytes. */
const SESSION_ID_AT = 43;
const [RECORD_HEADER, SERVER_NAME] = [5, 0];

export const isTls = (first: Buffer): boolean => first[0] === TLS_HANDSHAKE;

/** The server that a TLS ClientHello asks for (RFC 8446, 4.1.2), or `undefined` if it names none or is cut short. */
export function serverNameIn(first: Buffer): string | undefined {
  try {
    // What follows the first record would be read otherwise by the server, since another header comes between.
    const hello = first.subarray(0, RECORD_HEADER + first.readUInt16BE(3));
    let at = SESSION_ID_AT;
    // The session's id, the cipher suites and the compression methods each follow their length.
    for (const bytes of [1, 2, 1]) at += bytes + hello.readUIntBE(at, bytes);
    at += 2;
    while (hello.readUInt16BE(at) !== SERVER_NAME) at += 4 + hello.readUInt16BE(at + 2);
    const end = at + 9 + hello.readUInt16BE(at + 7);
    return end <= hello.length ? hello.toString("latin1", at + 9, end).toLowerCase() : undefined;
  } catch {
    return undefined;
  }
}
