/** P(|T| < √df · tan θ), by the finite series of Abramowitz and Stegun, 1964, 26.7.3 and 26.7.4. */
function centralMass(theta: number, df: number): number {
  const odd = df % 2;
  const cos = Math.cos(theta);
  let sum = 0;
  for (let power = odd, term = odd ? cos : 1; power <= df - 2; power += 2) {
    sum += term;
    term *= (cos * cos * (power + 1)) / (power + 2);
  }
  return odd ? (2 / Math.PI) * (theta + Math.sin(theta) * sum) : Math.sin(theta) * sum;
}

/** The `p` quantile of Student's t, for `p` above one half and whole degrees of freedom. */
export function tQuantile(p: number, df: number): number {
  let [low, high] = [0, Math.PI / 2];
  for (let halving = 0; halving < 48; halving++) {
    const middle = (low + high) / 2;
    if (centralMass(middle, df) < 2 * p - 1) low = middle;
    else high = middle;
  }
  return Math.sqrt(df) * Math.tan(low);
}
