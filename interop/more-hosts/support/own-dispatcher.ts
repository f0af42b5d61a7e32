// Loaded into Qwen Code, which hands `fetch` a dispatcher from an undici too old for newer Node.
const nodeFetch = fetch;
globalThis.fetch = (input, init) => {
  const options = { ...init, dispatcher: undefined };
  return nodeFetch(input, options);
};
