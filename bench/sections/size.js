// What a browser downloads.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

import { npmPackage, root } from '../../tests/support/index.js';
import { fileSizes, sum } from '../files.js';
import { atMost, headline, kilobytes, row, table } from '../report.js';

/** All of `genkit/beta/client` 1.42.0, bundled, minified and gzipped. */
const GENKIT_CLIENT_BYTES = 4900;

export function size() {
  table('Size', ['What', 'Size', 'Target']);
  const wasmPath = [...fileSizes(npmPackage).keys()].find((path) => path.endsWith('.wasm'));
  const wasm = gzipSync(readFileSync(wasmPath), { level: 9 }).length;
  row("the client's wasm, gzip", kilobytes(wasm), atMost(wasm, 110e3, kilobytes));
  headline("the client, gzip, beside Genkit's", GENKIT_CLIENT_BYTES / wasm, GENKIT_CLIENT_BYTES / 110e3);

  const sizes = fileSizes(join(root, 'dist'));
  const files = [...sizes.keys()].filter((path) => !/\.(br|gz)$/.test(path));
  const app = sum(files.map((path) => sizes.get(`${path}.br`) ?? sizes.get(path)));
  row("the app's first load, Brotli", kilobytes(app), atMost(app, 450e3, kilobytes));
}
