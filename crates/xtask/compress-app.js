// node compress-app.js BUILT DIST: copies the built app to DIST, with .br and .gz beside each file.

import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { brotliCompressSync, gzipSync } from 'node:zlib';

const [built, dist] = process.argv.slice(2);

const files = readdirSync(built, { recursive: true })
  .filter((name) => statSync(join(built, name)).isFile())
  .map((name) => ({ path: join(dist, name), bytes: readFileSync(join(built, name)) }));

function isInPlace({ path, bytes }) {
  return existsSync(path) && existsSync(`${path}.br`) && readFileSync(path).equals(bytes);
}

// The binary embeds DIST, so writing the same app again would only make cargo compile it again.
if (!files.every(isInPlace)) {
  rmSync(dist, { recursive: true, force: true });
  for (const { path, bytes } of files) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.br`, brotliCompressSync(bytes));
    writeFileSync(`${path}.gz`, gzipSync(bytes, { level: 9 }));
    writeFileSync(path, bytes);
  }
}
