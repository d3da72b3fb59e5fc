// Hugging Face `datasets`, which TRL trains from, loads our preference pairs.
import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { folderWith } from '../cli/support.js';
import { remoteAgent } from '../npm/support.js';
import { startForkline, startMockModel } from '../support/index.js';
import { pythonWith, run } from './support.js';

const LOAD = `
import datasets, json, sys
print(json.dumps(datasets.load_dataset("json", data_files=sys.argv[1], split="train").to_list()))`;

test('datasets loads the pairs as they were written', async (t) => {
  const python = await pythonWith('datasets');
  let replies = 0;
  const model = await startMockModel(() => [`Reply "${++replies}"\n猫`]);
  const server = await startForkline({ env: model.env });
  t.after(() => Promise.all([server.stop(), model.stop()]));
  const agent = remoteAgent({ url: `${server.url}/api/assistant` });
  const chat = agent.chat();
  for (const question of ['Name my cat', 'And my dog?']) {
    const turns = chat.variants(question, 3);
    await Promise.all(turns.map((turn) => turn.response));
    await chat.pick(turns[1].snapshotId);
  }

  const folder = folderWith(t);
  for (const format of ['dpo-trl', 'dpo-openai']) {
    const [text, file] = [await (await agent.export({ format })).text(), join(folder, `${format}.jsonl`)];
    await writeFile(file, text);
    const env = { ...process.env, HF_HOME: folder, HF_HUB_OFFLINE: '1' };
    const rows = JSON.parse((await run(python, ['-c', LOAD, file], { env })).stdout);
    assert.equal(rows.length, 4);
    assert.deepEqual(rows, text.trim().split('\n').map((line) => JSON.parse(line)));
  }
});
