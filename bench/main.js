// Runs the benchmarks. `cargo xtask bench` first builds what `--list-builds` asks for.

import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { parseArgs } from 'node:util';

import { tables } from './report.js';
import { save } from './save.js';
import { app } from './sections/app.js';
import { client } from './sections/client.js';
import { delay } from './sections/delay.js';
import { disk } from './sections/disk.js';
import { features } from './sections/features.js';
import { importing } from './sections/import.js';
import { localModel } from './sections/local-model.js';
import { nodes } from './sections/nodes.js';
import { search } from './sections/search.js';
import { genkitGo, server } from './sections/server.js';
import { size } from './sections/size.js';
import { switchBytes } from './sections/switch.js';
import { tree } from './sections/tree.js';

const SECTIONS = {
  server: { run: server, builds: ['binary'], about: 'CPU per call and memory, beside Genkit JS' },
  'genkit-go': { run: genkitGo, builds: ['binary'], about: 'the same beside Genkit Go' },
  delay: { run: delay, builds: ['binary'], about: 'delay added to tokens, beside Genkit Go' },
  disk: { run: disk, builds: ['binary'], about: 'disk per byte of text, beside Genkit JS' },
  client: { run: client, builds: ['binary', 'npm'], about: "client CPU, beside Genkit's client" },
  size: { run: size, builds: ['npm', 'app'], about: "the client's wasm and the app's first load" },
  app: { run: app, builds: ['binary', 'app'], about: 'a long chat and a large map in Chromium' },
  switch: { run: switchBytes, builds: ['binary', 'npm'], about: 'bytes moved by a branch switch' },
  tree: { run: tree, builds: ['binary'], about: "how the cost of a session's tree grows" },
  search: { run: search, builds: ['binary'], about: 'how the cost of a search grows' },
  import: { run: importing, builds: ['binary'], about: 'time and memory to import 100 MB and 1 GB' },
  features: {
    run: features,
    builds: ['binary', 'npm', 'app', 'programs', 'postgres'],
    about: 'every feature through every interface, on both databases',
  },
  nodes: { run: nodes, builds: ['binary', 'postgres'], about: 'one node against two' },
  'local-model': { run: localModel, builds: ['speed'], about: 'tokens per second, and forks' },
};

/** A batch is waves of `calls` calls, until its subject has used `cpuMs`. */
const FULL = { turns: 200, exportBytes: 1e9, load: { callers: 16, calls: 160, cpuMs: 500, rounds: 5 } };
const QUICK = { turns: 20, exportBytes: 1e7, load: { callers: 16, calls: 32, cpuMs: 100, rounds: 3 } };

const USAGE = `Usage: cargo xtask bench [--quick | --save] [SECTION]...

${Object.entries(SECTIONS)
  .map(([name, { about }]) => `  ${name.padEnd(13)}${about}`)
  .join('\n')}

With no section, all are run. --quick uses small sizes, to check that the benchmarks work.
--save writes the tables into docs/performance.md, and redraws its chart.`;

const flag = { type: 'boolean' };
const options = { quick: flag, save: flag, help: flag, 'list-builds': flag };
const { values, positionals } = parseArgs({ options, strict: false });
const unknown = [
  ...Object.keys(values).filter((name) => !Object.hasOwn(options, name)),
  ...positionals.filter((name) => !Object.hasOwn(SECTIONS, name)),
];
const sections = (positionals.length > 0 ? positionals : Object.keys(SECTIONS)).map((it) => SECTIONS[it]);

if (unknown.length > 0) {
  console.error(`There is no section or option "${unknown[0]}".\n\n${USAGE}`);
  process.exitCode = 2;
} else if (values.quick && values.save) {
  console.error('The figures of a quick run cannot be saved, since the targets are for full sizes.');
  process.exitCode = 2;
} else if (values['list-builds']) {
  if (!values.help) console.log(sections.flatMap(({ builds }) => builds).join('\n'));
} else if (values.help) {
  console.log(USAGE);
} else {
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  console.log(`${cpus()[0].model}, ${availableParallelism()} cores, ${memory}, ${process.platform}`);
  console.log(`Node ${process.version}; load average ${loadavg()[0].toFixed(1)} at the start`);
  if (values.quick) console.log('Quick run: the targets are set for ten times these sizes.');
  for (const { run } of sections) {
    await run(values.quick ? QUICK : FULL);
    if (values.save) save(tables.splice(0));
  }
}
