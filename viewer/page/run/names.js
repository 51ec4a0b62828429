// How the names of a run's events look.

export const COLOURS = Array.from({ length: 10 }, (_, number) => `bar-${number}`);

/**
 * The same in every page, so that a kernel is known again by its colour.
 * @param {string} name
 */
export function colourNumber(name) {
  let hash = 0;
  for (let at = 0; at < name.length; at++) hash = (Math.imul(hash, 31) + name.charCodeAt(at)) | 0;
  return (hash >>> 0) % COLOURS.length;
}

/** @param {string} name */
export const colourOf = (name) => COLOURS[colourNumber(name)];

/**
 * Without the return type and the scopes, which many kernels share.
 * @param {string} name
 */
export const briefName = (name) => name.replace(/^void |\b\w+::|\(anonymous namespace\)::/g, "");
