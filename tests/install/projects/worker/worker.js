import { remoteAgent } from 'remote-agent';

const chat = remoteAgent({ url: 'http://127.0.0.1:8787/api/assistant' }).chat();
chat.send('Hi').then(({ text }) => postMessage(text));
