import { type AbortOptions, optionsOf, signalOf } from './options.js';
import { type AgentHandle, type Reader, invalidArgument, serverError } from './wasm/binding.js';
import type { ApiError, ExportRequest, ImportProgress, ImportReport } from './wire.js';

/** The content of a file to import: a `File` or other `Blob`, bytes, or text. */
export type ImportSource = Blob | ArrayBuffer | ArrayBufferView | string;

/** Options of an import. Aborting it leaves only whole conversations. */
export interface ImportOptions extends AbortOptions {
  /** Called as the server reads the file, which it does once it has all of it. */
  onProgress?: (progress: ImportProgress) => void;
}

type ImportFrame = { message: ImportProgress } | { result: ImportReport } | { error: ApiError };

/** @internal */
export async function importFile(
  agent: AgentHandle,
  source: ImportSource,
  options?: ImportOptions,
): Promise<ImportReport> {
  const [signal, { onProgress }] = [signalOf(options), optionsOf(options)];
  signal?.throwIfAborted();
  const frames = agent.import(blobOf(source));
  const stop = () => frames.close();
  signal?.addEventListener('abort', stop);
  try {
    for (;;) {
      const frame: ImportFrame = await frames.next();
      signal?.throwIfAborted();
      if ('result' in frame) return frame.result;
      if ('error' in frame) throw serverError(frame.error);
      onProgress?.(frame.message);
    }
  } finally {
    signal?.removeEventListener('abort', stop);
    stop();
  }
}

function blobOf(source: ImportSource): Blob {
  if (source instanceof Blob) return source;
  if (typeof source === 'string' || source instanceof ArrayBuffer || ArrayBuffer.isView(source)) {
    return new Blob([source as BlobPart]);
  }
  throw invalidArgument('file', 'expected a Blob, bytes or text');
}

/** @internal */
export async function exportFile(agent: AgentHandle, request?: ExportRequest): Promise<Response> {
  const pieces: Reader = await agent.export(request ?? { format: 'forkline' });
  return new Response(
    new ReadableStream<Uint8Array>({
      async pull(controller) {
        const piece: Uint8Array | undefined = await pieces.next();
        if (piece) controller.enqueue(piece);
        else controller.close();
      },
      cancel: () => pieces.close(),
    }),
  );
}
