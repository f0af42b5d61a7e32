// Loaded into Qwen Code, which hands `fetch` a dispatcher from an undici too old for newer Node.
const nodeFetch = fetch;
globalThis.fetch = (input, init) => nodeFetch(input, { ...init, dispatcher: undefined });
