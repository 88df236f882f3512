// The package is pinned to 1.5, which has no types: 1.6 crashes Node 20 as it loads.
declare module "fs-native-extensions" {
  export function tryLock(descriptor: number): boolean;
}
