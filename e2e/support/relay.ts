import { once } from "node:events";
import net from "node:net";

/** A TCP relay on loopback, standing for a network that a test can cut. */
export async function startRelay(targetPort: number) {
  const open = new Set<net.Socket>();
  let [isCut, isSilent] = [false, false];
  const server = net.createServer((near) => {
    if (isCut) return near.destroy();
    const far = net.connect(targetPort, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      open.add(from);
      from.setNoDelay().on("error", () => {});
      from.on("close", () => open.delete(from) && to.destroy()).pipe(to);
      if (isSilent) from.pause();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cut = () => {
    isCut = true;
    for (const socket of open) socket.destroy();
  };
  return {
    port: (server.address() as net.AddressInfo).port,
    cut,
    /** Passes nothing on, and closes nothing. */
    silence({ newOnesToo = true } = {}) {
      isSilent = newOnesToo;
      for (const socket of open) socket.pause();
    },
    mend() {
      [isCut, isSilent] = [false, false];
      for (const socket of open) socket.resume();
    },
    close() {
      cut();
      server.close();
    },
  };
}
