/** Standard output may be carrying MCP, so what is meant for the person goes to standard error. */
export const log = (line: string): void => void process.stderr.write(`toolfence: ${line}\n`);
