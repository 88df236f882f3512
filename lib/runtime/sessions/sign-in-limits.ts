import { RateLimiterMemory } from "rate-limiter-flexible";
import { LOCKOUT_MINUTES } from "@/lib/model/password-rules";

const TRIES_PER_ACCOUNT = 10;
const TRIES_PER_ADDRESS = 50;

function consume(limiter: RateLimiterMemory, key: string): Promise<boolean> {
  return limiter.consume(key).then(
    () => true,
    () => false,
  );
}

/** Limits password guesses. Links, invitations and single sign-on stay open, so nobody can be locked out. */
export class SignInLimits {
  private readonly accounts = new RateLimiterMemory({
    points: TRIES_PER_ACCOUNT,
    duration: LOCKOUT_MINUTES * 60,
  });
  private readonly addresses = new RateLimiterMemory({
    points: TRIES_PER_ADDRESS,
    duration: LOCKOUT_MINUTES * 60,
  });

  /** A try is counted before it is checked, so that many at once gain nothing. */
  async allow(account: string, address: string): Promise<boolean> {
    if (!(await consume(this.addresses, address))) return false;
    if (await consume(this.accounts, account)) return true;
    // No password gets checked, so refund the address. One person's retries could otherwise lock it out after a reset.
    await this.addresses.reward(address);
    return false;
  }

  async isSpent(account: string, address: string): Promise<boolean> {
    const tallies = await Promise.all([this.accounts.get(account), this.addresses.get(address)]);
    return tallies.some((tally) => tally?.remainingPoints === 0);
  }

  async reset(account: string, address: string): Promise<void> {
    await Promise.all([this.accounts.delete(account), this.addresses.reward(address)]);
  }
}
