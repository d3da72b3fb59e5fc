// Seeded messages of the kinds that the other sections leave out.

import { createCipheriv } from 'node:crypto';
import { crc32, deflateSync } from 'node:zlib';

import { ADJECTIVES, NOUNS, VERBS } from '../words.js';

const EMOJI = ['🙂', '🎉', '👍🏽', '👩‍👩‍👧', '🏳️‍🌈', '🇧🇷', '🧪', '❤️', '🐈‍⬛'];
const COMMON_IDEOGRAPHS = 3000;
const LONG_CHARS = 40_000;
const IMAGE_SIDE = 256;

let state = 1;
const random = () => (state = (state * 48_271) % 0x7fffffff) / 0x7fffffff;
const below = (limit) => Math.floor(random() ** 2 * limit);
const one = (list) => list[below(list.length)];
const several = (count, make) => Array.from({ length: count }, make);

const name = () => `${one(VERBS)}_${one(NOUNS)}`;
const clause = () => `${one(ADJECTIVES)} ${one(NOUNS)} ${one(VERBS)} ${one(NOUNS)}`;
const ideograph = () => String.fromCodePoint(0x4e00 + 6 * below(COMMON_IDEOGRAPHS));

/** Each gives one more piece of a text: code, Markdown, Chinese and emoji. */
const KINDS = [
  () => `\n\`\`\`js\nconst ${name()} = (a) => {\n\treturn a?.["${name()}"] ?? /\\d{${below(99)}}/;\n};\n\`\`\`\n`,
  () => `\n## ${clause()}\n\n- **${clause()}**, \`${name()}\`\n\n| ${name()} |\n|---|\n| ${below(1e6)} |\n`,
  () => `${several(4 + below(20), ideograph).join('')}${one(['，', '。'])}`,
  () => `${clause()} ${several(1 + below(4), () => one(EMOJI)).join('')} `,
];

/** `opening`, and then at least `chars` characters of the kinds that `kind()` numbers. */
function fill(opening, chars, kind) {
  let text = `${opening} `;
  while (text.length < chars) text += KINDS[kind() % KINDS.length]();
  return text;
}

/** Text number `index`, of about `chars` characters. A fifth are very short, and one in 200 very long. */
export function sampleText(opening, index, chars) {
  if (index % 5 === 1) return opening;
  return fill(opening, index % 200 === 100 ? LONG_CHARS : 2 * chars * random(), () => index);
}

/** A text with every kind in it. */
export const mixedText = (opening, chars) => fill(opening, chars, () => Math.floor(random() * KINDS.length));

function pngChunk(type, data) {
  const chunk = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
  chunk.writeUInt32BE(data.length);
  chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
  return chunk;
}

/** A message part with a PNG of noise, of about 200 KB, which compresses as badly as a photograph. */
export function sampleImage() {
  const key = Buffer.from(several(16, () => below(256)));
  const noise = createCipheriv('aes-128-ctr', key, key);
  const rows = several(IMAGE_SIDE, () => [Buffer.of(0), noise.update(Buffer.alloc(3 * IMAGE_SIDE))]);
  const header = Buffer.of(0, 0, 0, 0, 0, 0, 0, 0, 8, 2, 0, 0, 0);
  for (const offset of [0, 4]) header.writeUInt32BE(IMAGE_SIDE, offset);
  const png = Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    pngChunk('IHDR', header),
    pngChunk('IDAT', deflateSync(Buffer.concat(rows.flat()))),
    pngChunk('IEND', Buffer.alloc(0)),
  ]);
  return { media: { url: `data:image/png;base64,${png.toString('base64')}`, contentType: 'image/png' } };
}
