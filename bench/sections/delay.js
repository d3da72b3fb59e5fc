// The delay that a server adds to each token while many streams run, beside Genkit Go.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';

import { checkTurn, framesOf, open, textOf, turnBody } from '../driver.js';
import { now } from '../measure.js';
import { newPrompt, REPLY_BYTES, REPLY_CHUNKS } from '../prose.js';
import { headline, median, ms, quantile, ratioOf, row, table, times, verdict } from '../report.js';
import { FORKLINE, GENKIT_GO, hasGo, withServers } from '../subjects.js';

const PACE_MS = 20;
const TARGET = 2;

/** Callers start and end at different times, so their first and last turns are not counted. */
const TURNS = 4;

async function startPacedModel() {
  const worker = new Worker(new URL('../paced-model.js', import.meta.url), {
    workerData: { paceMs: PACE_MS },
  });
  const [url] = await once(worker, 'message');
  const calls = new Map();
  worker.on('message', (call) => calls.set(call.prompt, call));
  async function timesOf(prompt) {
    while (!calls.has(prompt)) await once(worker, 'message');
    return calls.get(prompt);
  }
  return { url, timesOf, stop: () => worker.terminate() };
}

const through = ({ agentUrl }) => ({
  url: agentUrl,
  body: turnBody,
  textIn: (frame) => textOf(frame.message?.modelChunk),
  next: (stream) => framesOf(stream.slice(stream.lastIndexOf('data: ')))[0].result,
  check: checkTurn,
});

/** With no server between, which shows the delay of the model's and the callers' own sockets. */
const straightTo = (model) => ({
  url: `${model.url}/v1/chat/completions`,
  body: (prompt) => ({ messages: [{ role: 'user', content: prompt }] }),
  textIn: (frame) => frame.choices[0].delta.content ?? '',
  next() {},
  check() {},
});

/** One caller's conversation. It only notes what arrives when, so as not to delay the others. */
async function converse(subject) {
  const turns = [];
  for (let parent; turns.length < TURNS; ) {
    const [prompt, reads, sent] = [newPrompt(), [], now()];
    const response = await open(subject.url, subject.body(prompt, parent), 'text/event-stream');
    response.setEncoding('utf8').on('data', (text) => reads.push({ text, at: now() }));
    await once(response, 'end');
    const stream = reads.map(({ text }) => text).join('');
    turns.push({ prompt, sent, reads, stream });
    parent = subject.next(stream);
  }
  return turns;
}

/** When each of the model's chunks had arrived. A server may join chunks. */
function arrivals(subject, reads) {
  const arrived = [];
  let [unfinished, bytes] = ['', 0];
  for (const { text, at } of reads) {
    const events = (unfinished + text).split('\n\n');
    unfinished = events.pop();
    bytes += events.flatMap(framesOf).map(subject.textIn).join('').length;
    while ((arrived.length + 1) * (REPLY_BYTES / REPLY_CHUNKS) <= bytes) arrived.push(at);
  }
  assert.equal(arrived.length, REPLY_CHUNKS);
  return arrived;
}

/** The delays, in ms, of the first tokens and of all later ones, less the model's own time. */
async function round(subject, model, streams) {
  const startApart = async (_, caller) => {
    await setTimeout((caller * REPLY_CHUNKS * PACE_MS) / streams + Math.random() * PACE_MS);
    return converse(subject);
  };
  const [first, later] = [[], []];
  for (const turns of await Promise.all(Array.from({ length: streams }, startApart))) {
    turns.reduce((parent, { stream, prompt }) => subject.check(stream, prompt, parent), undefined);
    for (const { prompt, sent, reads } of turns.slice(1, -1)) {
      const { asked, written } = await model.timesOf(prompt);
      const delays = arrivals(subject, reads).map((at, chunk) => at - written[chunk]);
      first.push(asked - sent + delays[0]);
      later.push(...delays.slice(1));
    }
  }
  return {
    'first token, median': median(first),
    'first token, p99': quantile(first, 0.99),
    'later token, median': median(later),
    'later token, p99': quantile(later, 0.99),
  };
}

export async function delay({ turns, load }) {
  if (!hasGo()) return;
  // The usual sizes are 200 turns and 200 streams, and a quick run takes a tenth of both.
  const streams = turns;
  const columns = ['Delay', 'No server', 'forkline', GENKIT_GO.name, 'Times less', 'Target'];
  table(`Delay with ${streams} paced streams`, columns);
  const measure = async (servers, model) => {
    const subjects = [straightTo(model), ...servers.map(through)];
    for (const warmUp of subjects) await round(warmUp, model, streams);
    const rounds = subjects.map(() => []);
    for (let count = 0; count < load.rounds; count++) {
      for (const [index, subject] of subjects.entries()) {
        rounds[index].push(await round(subject, model, streams));
      }
    }
    for (const label of Object.keys(rounds[0][0])) {
      const [none, ours, theirs] = rounds.map((figures) => figures.map((it) => it[label]));
      const { ratio, text } = ratioOf(theirs, ours);
      const delays = [none, ours, theirs].map((figures) => ms(median(figures)));
      row(label, ...delays, text, verdict(times(TARGET), ratio >= TARGET));
      headline(label, ratio, TARGET);
    }
  };
  await withServers([FORKLINE, GENKIT_GO], measure, startPacedModel);
}
