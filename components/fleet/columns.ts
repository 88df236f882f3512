/** Widths, and the screen sizes at which each column is hidden. The name and its buttons always show. */
export const COLUMNS = {
  select: "w-9 pl-3",
  agent: "pr-3 xl:w-[22%]",
  status: "w-38 pr-3 max-sm:hidden",
  now: "pr-4 max-lg:hidden",
  work: "w-38 pr-3 max-xl:hidden",
  spend: "w-21 text-right max-sm:hidden",
  cpu: "w-15 text-right max-[87.5rem]:hidden",
  memory: "w-18 text-right max-[87.5rem]:hidden",
  age: "w-12 text-right max-lg:hidden",
  verbs: "w-20 pr-1.5 md:w-57",
};
