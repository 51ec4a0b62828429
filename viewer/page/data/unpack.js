// Reads what `src/pack.rs` wrote: deflated blobs in base64, and columns of variable-length integers.

/** @param {string} id the element that holds the blob */
export async function inflate(id) {
  const text = atob(document.getElementById(id)?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** @param {string} id the element that holds a blob of JSON */
export async function inflateJson(id) {
  return JSON.parse(new TextDecoder().decode(await inflate(id)));
}

/** Integers of seven bits a byte, lowest first, with the sign in the lowest bit. */
export class Column {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  next() {
    let byte = this.bytes[this.at++];
    if (byte < 128) return (byte >> 1) ^ -(byte & 1);
    // Times outgrow the 32 bits that shifts work on.
    let value = byte & 127;
    for (let weight = 128; byte >= 128; weight *= 128) {
      byte = this.bytes[this.at++];
      value += (byte & 127) * weight;
    }
    return value % 2 ? -(value + 1) / 2 : value / 2;
  }

  /**
   * Fills a new array with the next values.
   * @template {Uint8Array | Int32Array | Uint32Array | Float64Array} T
   * @param {T} array
   */
  fill(array) {
    const { bytes } = this;
    for (let at = 0; at < array.length; at++) {
      // Most values are zero, as a new array is already.
      if (bytes[this.at] === 0) this.at++;
      else array[at] = this.next();
    }
    return array;
  }

  /** @param {number} count of doubles, which are stored whole */
  floats(count) {
    return new Float64Array(this.bytes.slice(this.at, (this.at += 8 * count)).buffer);
  }

  /**
   * Fills an array with the running sum of the next values.
   * @template {Int32Array | Float64Array} T
   * @param {T} array
   */
  accumulate(array, sum = 0) {
    for (let at = 0; at < array.length; at++) array[at] = sum += this.next();
    return array;
  }
}

/**
 * Cuts a blob into its named columns.
 * @param {Uint8Array} bytes
 * @param {[string, number][]} sizes
 */
export function splitColumns(bytes, sizes) {
  /** @type {Record<string, Column>} */
  const columns = {};
  let at = 0;
  for (const [name, size] of sizes) columns[name] = new Column(bytes.subarray(at, (at += size)));
  return columns;
}
