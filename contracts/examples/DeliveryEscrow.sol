// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Entries} from "../src/Entries.sol";
import {IAnchorRegistry, Inclusion} from "../src/IAnchorRegistry.sol";

/// @title An escrow that pays for a deliverable logged in time
/// @notice The buyer deploys it with the payment. It pays the supplier if the agreed digest was in
/// the supplier's log before the deadline, and otherwise returns the payment.
/// @dev An example to build on. It settles when the digest was logged, not whether the file was
/// handed over: whoever knows a digest can stamp it, and this one is public from deployment on.
contract DeliveryEscrow {
    /// @notice How long after the deadline the supplier has to claim before the buyer can take a refund.
    uint256 public constant CLAIM_PERIOD = 7 days;

    // slither-disable-start naming-convention
    /// @notice Fixed here, like the log, so that a claimant cannot bring a registry of their own.
    IAnchorRegistry public immutable REGISTRY;
    /// @notice The supplier's log.
    bytes32 public immutable LOG_ID;
    /// @notice Which hash `DIGEST` is; see `Entries`.
    uint8 public immutable KIND;
    /// @notice The hash of the deliverable.
    bytes32 public immutable DIGEST;
    /// @notice Unix seconds. An anchor at this very second is late.
    uint64 public immutable DEADLINE;
    /// @notice Receives a refund.
    address public immutable BUYER;
    /// @notice Receives the payment.
    address public immutable SUPPLIER;
    // slither-disable-end naming-convention

    /// @notice Whether the payment has gone to either side.
    bool public settled;

    /// @notice The payment went to the supplier or back to the buyer.
    event Settled(address indexed recipient, uint256 amount);

    /// @notice The payment would be burnt.
    error ZeroSupplier();
    /// @notice The payment has already gone.
    error AlreadySettled();
    /// @notice The proof holds, but its anchor is not before the deadline. An earlier anchor may be.
    error TooLate(uint64 time, uint64 deadline);
    /// @notice The supplier may still claim.
    error TooEarly(uint256 refundableFrom);
    /// @notice The recipient refused the ether; nothing has changed.
    error PaymentFailed(address recipient);

    constructor(IAnchorRegistry registry, address supplier, bytes32 logId, uint8 kind, bytes32 digest, uint64 deadline)
        payable {
        if (supplier == address(0)) revert ZeroSupplier();
        if (!Entries.isStamp(kind)) revert IAnchorRegistry.NotAStamp(kind);
        REGISTRY = registry;
        LOG_ID = logId;
        KIND = kind;
        DIGEST = digest;
        DEADLINE = deadline;
        BUYER = msg.sender;
        SUPPLIER = supplier;
    }

    /// @notice Pays the supplier. Anyone may call it, with the last two arguments of `stampTime`.
    function claim(bytes32 salt, Inclusion calldata entry) external {
        uint64 time = REGISTRY.stampTime(LOG_ID, KIND, DIGEST, salt, entry);
        if (time >= DEADLINE) revert TooLate(time, DEADLINE);
        _settle(SUPPLIER);
    }

    /// @notice Returns an unclaimed payment to the buyer, once the claim period is over.
    // slither-disable-next-line timestamp
    function refund() external {
        uint256 refundableFrom = DEADLINE + CLAIM_PERIOD;
        // forge-lint: disable-next-line(block-timestamp)
        if (block.timestamp < refundableFrom) revert TooEarly(refundableFrom);
        _settle(BUYER);
    }

    function _settle(address recipient) private {
        if (settled) revert AlreadySettled();
        settled = true;
        emit Settled(recipient, address(this).balance);
        // slither-disable-next-line arbitrary-send-eth,low-level-calls
        (bool paid,) = recipient.call{value: address(this).balance}("");
        if (!paid) revert PaymentFailed(recipient);
    }
}
