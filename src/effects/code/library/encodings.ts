import { unzipSync } from "node:zlib";
import { holdsSecret } from "../../commands/data-flow.ts";
import { UNKNOWN } from "../../shell/command.ts";
import {
  concatenate,
  constantOf,
  isKnownText,
  isListed,
  mapTexts,
  sourcesOf,
  unknown,
  type Value,
  withSource,
} from "../value.ts";
import { type CallHandler, givenTo, type LibraryCall, type LibraryEntry, neutral, on } from "./call.ts";

type Decoder = (text: string) => string;

const LARGEST_UNZIPPED = 100_000;

const fromBytes =
  (encoding: BufferEncoding): Decoder =>
  (text): string =>
    Buffer.from(text, encoding).toString("latin1");

const rot13: Decoder = (text) =>
  text.replace(/[a-z]/gi, (letter) =>
    String.fromCharCode(letter.charCodeAt(0) + (letter.toLowerCase() < "n" ? 13 : -13)),
  );

const unzip: Decoder = (text) => {
  try {
    return unzipSync(Buffer.from(text, "latin1"), { maxOutputLength: LARGEST_UNZIPPED }).toString();
  } catch {
    return UNKNOWN;
  }
};

const fromCode: Decoder = (text) => (Number(text) > 0 ? String.fromCharCode(Number(text)) : UNKNOWN);

function decoderNamed(encoding: Value | undefined): Decoder | undefined {
  const name = constantOf(encoding) ?? "";
  if (/^rot.?13$/.test(name)) return rot13;
  return /^(?:base64|hex)/.test(name) ? fromBytes(name.startsWith("hex") ? "hex" : "base64") : undefined;
}

/** A constant is decoded here too, so that what it hides is judged. */
function decoded({ trace }: LibraryCall, value: Value, decode: Decoder): Value {
  const result = mapTexts(value, (text) => (isKnownText(text) ? decode(text) : UNKNOWN));
  return withSource(result, trace.fact({ kind: "decodes" }));
}

const decoding =
  (decode: Decoder): CallHandler =>
  (call): Value =>
    decoded(call, call.args[0] ?? call.receiver, decode);

function encoded(call: LibraryCall): Value {
  const sources = sourcesOf(call.receiver, givenTo(call));
  return unknown([...sources, call.trace.fact({ kind: "encodes", hidesSecret: holdsSecret(sources) })]);
}

function fromCharacterCodes(call: LibraryCall, codes: readonly Value[]): Value {
  const text = concatenate(codes.map((code) => mapTexts(code, fromCode)));
  return withSource(text, call.trace.fact({ kind: "decodes" }));
}

function bytesOf(call: LibraryCall): Value | undefined {
  const [value = unknown(), encoding] = call.args;
  if (value.items?.length) return fromCharacterCodes(call, value.items);
  const decode = decoderNamed(encoding);
  return decode ? decoded(call, value, decode) : value;
}

export const ENCODINGS: readonly LibraryEntry[] = [
  on(
    "*{urlsafe_,standard_,}b64decode *{decodebytes,a2b_base64,base64_decode,decode_base64,decode64} atob",
    decoding(fromBytes("base64")),
  ),
  on("*{fromhex,unhexlify,a2b_hex,b16decode,hex2bin}", decoding(fromBytes("hex"))),
  on("*{decompress,gunzipSync,inflateSync,unzipSync,gzuncompress,gzinflate}", decoding(unzip)),
  on(
    "*{b32decode,a85decode,b85decode,decrypt}",
    decoding(() => UNKNOWN),
  ),
  on("str_rot13", decoding(rot13)),
  on("chr String.{fromCharCode,fromCodePoint}", (call) => fromCharacterCodes(call, call.args)),
  on("Buffer Buffer.from codecs.decode bytes bytearray", bytesOf),
  on(
    `*b{16,32,64,85}encode btoa *.hex *{hexlify,encode64,base64_encode,encode_base64,bin2hex}
    *{compress,gzipSync,deflateSync}`,
    encoded,
  ),
  on("*encrypt", (call) => {
    call.trace.record({ kind: "encodes", what: "encrypts" });
    call.trace.encryptsFolder ||= isListed(givenTo(call));
    return encoded(call);
  }),
  neutral("*.toString codecs.encode", (call) => (decoderNamed(call.args.at(-1)) ? encoded(call) : undefined)),
  // A digest or a signature gives nothing of its input away.
  neutral("{hashlib,hmac,jwt,jsonwebtoken,bcrypt}.* *create{Hash,Hmac,Sign}* *.{sign,digest,hexdigest}", () =>
    unknown(),
  ),
];
