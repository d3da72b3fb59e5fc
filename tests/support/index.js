export * from './mock-model.js';
export * from './paths.js';
export * from './process.js';
export * from './servers.js';
export * from './snippets.js';
