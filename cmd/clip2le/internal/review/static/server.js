// Requests to the review's server. Every address is relative, so each carries the token.

/** A request that failed, with a message for the user. Its status is 0 if no answer came. */
export class Failure extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {string} address
 * @param {RequestInit} [options]
 * @returns {Promise<Response>} a successful answer
 */
export async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Failure(
      "The review is no longer running, so nothing more is saved. What it confirmed is safe. Start it again, and open its new address.",
      0,
    );
  });
  if (!response.ok) throw new Failure(await response.text(), response.status);
  return response;
}

/** @param {string} address */
export async function get(address) {
  return (await request(address)).text();
}

/**
 * @param {string} address
 * @param {object} body
 * @returns {Promise<string>} the server's confirmation
 */
export async function post(address, body) {
  const headers = { "Content-Type": "application/json" };
  return (await request(address, { method: "POST", headers, body: JSON.stringify(body) })).text();
}
