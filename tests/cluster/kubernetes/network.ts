import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, writeFileSync } from "node:fs";
import { execa } from "execa";

const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };

/** A network namespace, which lasts until its holder's input closes. */
async function holdNetwork() {
  const holder = spawn("unshare", ["--net", "sh", "-c", "echo; exec cat"], { env, stdio: ["pipe", "pipe", "inherit"] });
  await once(holder.stdout, "data");
  const enter = ["nsenter", `--target=${holder.pid}`, "--net"];
  const run = (script) => execa(enter[0], [...enter.slice(1), "sh", "-ec", script], { env });
  return { pid: holder.pid, enter, run, close: () => holder.stdin.end() };
}

/** Gives each Pod an address of its own in 127.0.2.0/24, on a bridge that leads nowhere else. `hostsFile` stands in for DNS. */
export async function createNetwork(hostsFile) {
  const hub = await holdNetwork();
  await hub.run("ip link add hub type bridge; ip link set hub up");
  writeFileSync(hostsFile, "127.0.0.1 localhost\n");
  let count = 0;
  return {
    close: hub.close,
    async join(names) {
      const number = ++count;
      const address = `127.0.2.${number}`;
      const own = await holdNetwork();
      await hub.run(
        `ip link add pod${number} type veth peer name eth0 netns ${own.pid}; ip link set pod${number} master hub up`,
      );
      await own.run(`ip link set lo up; ip addr add 127.0.0.1/24 dev lo; ip addr del 127.0.0.1/8 dev lo
        echo 1 >/proc/sys/net/ipv4/conf/all/route_localnet
        ip addr add ${address}/24 dev eth0 scope global; ip link set eth0 up`);
      appendFileSync(hostsFile, `${address} ${names.join(" ")}\n`);
      return { address, enter: own.enter, close: own.close };
    },
  };
}
