import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './paths.js';

/** The code blocks in `language` of a page of the manual, or of its part under `heading`. */
export function snippets(page, language, heading) {
  const text = readFileSync(join(root, page), 'utf8').replaceAll('\r', '');
  const part = heading ? text.split('\n## ').find((it) => it.startsWith(`${heading}\n`)) : text;
  const blocks = Array.from(part.matchAll(/^```(\w+).*\n([^]*?)^```/gm));
  return blocks.filter(([, named]) => named === language).map(([, , code]) => code);
}
