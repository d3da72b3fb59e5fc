// The bytes that cross the network when a chat switches to a sibling.

import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

import { checkHistory, converse, turn } from '../driver.js';
import { importPackage } from '../package.js';
import { kilobytes, row, table, verdict } from '../report.js';
import { FORKLINE, withServers } from '../subjects.js';

/** A relay to a loopback port that counts the bytes in both directions, headers included. */
async function startMeter(port) {
  let bytes = 0;
  const relay = createServer((client) => {
    const server = connect(port, '127.0.0.1');
    for (const socket of [client, server]) socket.on('data', (data) => (bytes += data.length));
    // A connection that breaks fails the client's call, which is where it is reported.
    pipeline(client, server, client, () => {});
  });
  await once(relay.listen(0, '127.0.0.1').unref(), 'listening');
  async function bytesOf(work) {
    bytes = 0;
    await work();
    return bytes;
  }
  return { url: `http://127.0.0.1:${relay.address().port}`, bytesOf };
}

export async function switchBytes({ turns }) {
  table('Bytes moved by a switch', ['Siblings at', 'Opening', 'First switch', 'Later', 'Target']);
  const { remoteAgent } = await importPackage();
  await withServers([FORKLINE], async ([{ agentUrl, port }]) => {
    const meter = await startMeter(port);
    let last;
    for (const depth of [turns, 10 * turns]) {
      last = await converse(agentUrl, depth - (last?.depth ?? 0), last, { whole: false });
      const sibling = await turn(agentUrl, last.parent, { prompt: last.prompt, whole: false });

      const chat = remoteAgent({ url: `${meter.url}/api/assistant` }).chat();
      const moveTo = (target) =>
        meter.bytesOf(async () => {
          await chat.checkout(target.snapshotId);
          checkHistory(chat.messages, target);
        });
      const [opening, first] = [await moveTo(last), await moveTo(sibling)];
      const later = (await moveTo(last)) + (await moveTo(sibling));
      const target = verdict('under 3 KB, then nothing', first < 3e3 && later === 0);
      row(`turn ${depth}`, ...[opening, first, later].map(kilobytes), target);
    }
  });
}
