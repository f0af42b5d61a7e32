// Loaded into Gemini CLI, whose client cannot read the names that the scripted model gives its events.
const namingFetch = fetch;
globalThis.fetch = async (input, init) => {
  const response = await namingFetch(input, init);
  const isModel = String(input).includes(":streamGenerateContent");
  return isModel
    ? new Response((await response.text()).replace(/^event: .*\n/gm, ""), response)
    : response;
};
