// The time of every feature through every interface that has it, and how that grows.

import { launchBrowser } from '../../tests/browser/support/browser.js';
import { appIn } from '../features/app.js';
import { PROGRAMS } from '../features/interfaces.js';
import { sessionsFor } from '../features/sessions.js';
import { POSTGRES, SQLITE, hasPostgres, withStores } from '../features/stores.js';
import { FEATURES, newSubject } from '../features/table.js';
import { figure, median, row, table, times } from '../report.js';

/** Warm calls go on until there are this many, or until they have taken this long. */
const WARM = { calls: 5, ms: 250 };

/** Linear growth is 10, and this leaves room for noise. */
const NOTABLE_GROWTH = 15;

/** The ms of a new client's first call to a new node, and the median of its later calls. */
async function coldAndWarm({ call, ask, check, hasTools }, face, subject) {
  const node = await subject.store.startNode(hasTools);
  const client = await face.connect(node);
  async function sample() {
    const request = await ask(subject);
    const { ms, answer } = await client.time(call, request);
    if (!face.checksItself) await check(answer, request, subject, node);
    return ms;
  }
  try {
    const [cold, warm, start] = [await sample(), [], performance.now()];
    if (face.keepsNothing) return [cold];
    while (warm.length < WARM.calls && performance.now() - start < WARM.ms) warm.push(await sample());
    return [cold, median(warm)];
  } finally {
    await client.close();
    await node.stop();
  }
}

function cell(usual, large) {
  if (usual === undefined) return '';
  const growth = times(Number((large / usual).toFixed(1)));
  return `${figure(usual)} → ${figure(large)} (${large / usual > NOTABLE_GROWTH ? `**${growth}**` : growth})`;
}

/** Prints a row for each of `features` and `faces`, with the columns of each of `databases`. */
export async function timeFeatures(features, faces, databases, turns) {
  const columns = databases.flatMap(({ name }) => [`${name}, cold`, `${name}, warm`]);
  table('Features: ms at the usual size → at ten times that', ['Feature', 'Through', ...columns]);
  const sizes = [sessionsFor(turns), sessionsFor(10 * turns)];
  await withStores(databases.flatMap((database) => [database, database]), async (stores) => {
    const subjects = await Promise.all(stores.map((store, index) => newSubject(store, sizes[index % 2])));
    for (const feature of features) {
      let label = feature.name.replace('#', sizes.map((size) => figure(feature.size(size))).join(' → '));
      for (const face of faces.filter(({ has }) => has(feature.call))) {
        const cells = [];
        for (let index = 0; index < subjects.length; index += 2) {
          const usual = await coldAndWarm(feature, face, subjects[index]);
          const large = await coldAndWarm(feature, face, subjects[index + 1]);
          cells.push(cell(usual[0], large[0]), cell(usual[1], large[1]));
        }
        row(label, face.name, ...cells);
        label = '';
      }
    }
  });
}

export async function features({ turns }) {
  const databases = hasPostgres() ? [SQLITE, POSTGRES] : [SQLITE];
  const browser = await launchBrowser();
  try {
    await timeFeatures(FEATURES, [...PROGRAMS, appIn(browser)], databases, turns);
  } finally {
    await browser.close();
  }
}
