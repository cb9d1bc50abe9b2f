// Moments ({ count, mean, std }) and effect sizes. This mirrors `asom_cli.profiles`; times of day are circular.

const RADIANS_PER_HOUR = Math.PI / 12;

// Shift `hours` by whole days into [reference - 12, reference + 12).
const unwrapHours = (hours, reference) => hours - 24 * Math.floor((hours - reference) / 24 + 0.5);
const computeResultantLength = (circularStd) => Math.exp(-((RADIANS_PER_HOUR * (circularStd || 0)) ** 2) / 2);

// Return the moments of `variable` over the union of `groups`, an array of moments.
function mergeMoments(variable, groups) {
  const nonEmpty = groups.filter(({ count }) => count);
  if (nonEmpty.length < 2) return nonEmpty[0] ?? { count: 0, mean: NaN, std: NaN };
  return variable.isCircular ? mergeCircularMoments(nonEmpty) : mergeLinearMoments(nonEmpty);
}

function mergeLinearMoments(groups) {
  let [count, mean, sumOfSquares] = [0, 0, 0];
  for (const group of groups) {
    const difference = group.mean - mean;
    sumOfSquares += (group.count - 1) * (group.std || 0) ** 2 + (difference ** 2 * count * group.count) / (count + group.count);
    count += group.count;
    mean += difference * (group.count / count);
  }
  return { count, mean, std: Math.sqrt(sumOfSquares / (count - 1)) };
}

function mergeCircularMoments(groups) {
  const count = sum(groups.map((group) => group.count));
  const [x, y] = [Math.cos, Math.sin].map((project) =>
    sum(groups.map((group) => group.count * computeResultantLength(group.std) * project(RADIANS_PER_HOUR * group.mean))) / count);
  const std = Math.sqrt(-2 * Math.log(clamp(Math.hypot(x, y), 1e-12, 1))) / RADIANS_PER_HOUR;
  return { count, mean: Math.atan2(y, x) / RADIANS_PER_HOUR, std };
}

// Return `value` minus `reference`; for a time of day, along the shorter arc.
const computeDifference = ({ isCircular }, value, reference) => (isCircular ? unwrapHours(value, reference) : value) - reference;

// Return the signed standardized difference between a group and all rows. Only a circular variable needs `std`.
function computeEffectSize(variable, { mean, std }) {
  const { centre, scale, isCircular } = variable;
  if (!scale) return 0;
  const difference = computeDifference(variable, mean, centre);
  if (!isCircular) return difference / scale;
  // Compare mean resultant vectors, because the mean direction of evenly spread times is arbitrary.
  const [angle, length] = [RADIANS_PER_HOUR * difference, computeResultantLength(std)];
  const overallLength = Math.sqrt(Math.max(1 - (RADIANS_PER_HOUR * scale) ** 2, 0));
  const distance = Math.hypot(length * Math.cos(angle) - overallLength, length * Math.sin(angle));
  return (difference < 0 ? -distance : distance) / (RADIANS_PER_HOUR * scale);
}
