// Trunk runs this on the built files, before it moves them to dist/.

import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, gzipSync } from 'node:zlib';

const folder = process.env.TRUNK_STAGING_DIR;

// `trunk serve` reloads the page from an inline script, which the policy would block.
const page = join(folder, 'index.html');
const html = readFileSync(page, 'utf8');
if (html.includes('__TRUNK_ADDRESS__')) {
  writeFileSync(page, html.replace(/<meta http-equiv="Content-Security-Policy"[^>]*>/, ''));
}

// The page itself gets no compressed copy, which would go stale when a host edits it.
if (process.env.TRUNK_PROFILE === 'release') {
  for (const name of readdirSync(folder).filter((file) => /\.(wasm|js|css)$/.test(file))) {
    const bytes = readFileSync(join(folder, name));
    writeFileSync(join(folder, `${name}.br`), brotliCompressSync(bytes));
    writeFileSync(join(folder, `${name}.gz`), gzipSync(bytes, { level: 9 }));
  }
}
