// Puts a run's figures into the docs.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { root } from '../tests/support/index.js';
import { chart } from './chart.js';

const pathOf = (extension) => join(root, 'docs', `performance.${extension}`);

/** `page` with `lines` in place of the first table under the heading `title`. */
function withTable(page, { title, lines }) {
  const parts = page.split(/^(?=#{1,3} )/m);
  const index = parts.findIndex((part) => part.startsWith(`### ${title}\n`));
  const table = `${lines.join('\n')}\n`;
  if (index >= 0) parts[index] = parts[index].replace(/(^\|.*\n)+/m, () => table);
  else parts.splice(parts.findIndex((part) => part.startsWith('## Method')), 0, `### ${title}\n\n${table}\n`);
  return parts.join('');
}

/** Writes `tables` and their headlines, and redraws the chart. The figures of other tables stay. */
export function save(tables) {
  writeFileSync(pathOf('md'), tables.reduce(withTable, readFileSync(pathOf('md'), 'utf8')));
  const groups = JSON.parse(readFileSync(pathOf('json'), 'utf8'));
  for (const { title, headlines } of tables) if (headlines.length > 0) groups[title] = headlines;
  writeFileSync(pathOf('json'), `${JSON.stringify(groups, null, 2)}\n`);
  writeFileSync(pathOf('svg'), chart(groups));
}
