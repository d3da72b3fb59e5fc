import { remoteAgent } from 'remote-agent';

export const agent = remoteAgent({ url: 'http://127.0.0.1:8787/api/assistant' });
