'use client';

import { useEffect, useState, useSyncExternalStore } from 'react';
import { agent } from './agent.js';

export function FollowUp({ snapshotId }) {
  const [chat] = useState(() => agent.chat({ snapshotId }));
  const view = useSyncExternalStore(chat.subscribe, chat.getView, chat.getView);
  useEffect(() => void chat.sendStream('What is my name?'), [chat]);
  return <output>{view.messages.at(-1)?.content[0]?.text}</output>;
}
