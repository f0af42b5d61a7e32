import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";

/** The proportional set sizes of these processes together, in MB. */
export function proportionalSetSize(pids: number[]): number {
  return pids.reduce((sum, pid) => sum + megabytes(`/proc/${pid}/smaps_rollup`, "Pss"), 0);
}

/** The most memory that a process has had resident, in MB. */
export function peakResidentSize(pid: number): number {
  return megabytes(`/proc/${pid}/status`, "VmHWM");
}

/** The user and system time of all the threads that a process has had, in ms, in steps of 10. */
export function cpuTime(pid: number): number {
  const [user, system] = statFields(pid).slice(12, 14);
  return (Number(user) + Number(system)) * 10;
}

export function children(parent: number): number[] {
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  return pids.filter((pid) => {
    try {
      return Number(statFields(pid)[2]) === parent;
    } catch {
      // It has ended since it was listed.
      return false;
    }
  });
}

export function descendants(ancestor: number): number[] {
  return children(ancestor).flatMap((pid) => [pid, ...descendants(pid)]);
}

function statFields(pid: number): string[] {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  // The program's name may hold spaces, so fields are counted from its end.
  return stat.slice(stat.lastIndexOf(")")).split(" ");
}

function megabytes(file: string, field: string): number {
  assert(process.platform === "linux", "memory is measured only on Linux");
  const kibibytes = readFileSync(file, "utf8").match(`(?:^|\n)${field}:\\s+(\\d+) kB`)?.[1];
  assert(kibibytes, `no ${field} in ${file}`);
  return (Number(kibibytes) * 1024) / 1e6;
}
