/** Widths, and the screen sizes at which each column is hidden. The name and its buttons always show. */
export const COLUMNS = {
  select: "w-9 pl-3",
  agent: "pr-3 xl:w-[22%]",
  status: "w-39 pr-3 max-sm:hidden",
  output: "pr-4 max-lg:hidden",
  work: "w-60 pr-3 max-xl:hidden",
  cpu: "w-22 text-right max-lg:hidden",
  memory: "w-20 text-right max-md:hidden",
  age: "w-13 text-right max-sm:hidden",
  verbs: "w-20 pr-1.5 md:w-57",
};
