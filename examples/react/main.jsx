import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { remoteAgent } from 'remote-agent';
import { Chat } from './Chat.jsx';

const chat = remoteAgent({ url: 'http://127.0.0.1:8787/api/assistant' }).chat();

createRoot(document.querySelector('main')).render(
  <StrictMode>
    <Chat chat={chat} />
  </StrictMode>,
);
