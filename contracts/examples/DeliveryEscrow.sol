// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Entries} from "../src/Entries.sol";
import {IAnchorRegistry, Inclusion} from "../src/IAnchorRegistry.sol";
import {Direct, Via} from "../src/IProofs.sol";
import {ProofsLib} from "../src/ProofsLib.sol";

/// @title An escrow that pays for a deliverable logged in time
/// @notice The buyer deploys it with the payment. It pays the supplier if the agreed digest was stamped
/// for the supplier's log, and anchored, before the deadline. Otherwise it returns the payment. It takes
/// only a bound stamp, so the supplier cannot claim with one grafted from another keeper's log.
/// @dev An example to build on. It settles when the digest was logged, not whether the file was
/// handed over: whoever knows a digest can stamp it, and this one is public from deployment on.
contract DeliveryEscrow {
    using ProofsLib for IAnchorRegistry;

    /// @notice How long after the deadline the supplier has to claim before the buyer can take a refund.
    uint256 public constant CLAIM_PERIOD = 7 days;

    // slither-disable-start naming-convention
    /// @notice Fixed here, like the log, so that a claimant cannot bring a registry of their own.
    IAnchorRegistry public immutable REGISTRY;
    /// @notice The supplier's log: its id in the registry, or its id as a member of a hub.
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

    /// @notice Pays a supplier whose log anchors itself. Anyone may call it, with the last three arguments
    /// of `boundStampTime`.
    function claim(bytes32 nonce, Inclusion calldata entry, Direct calldata direct) external {
        _payIfInTime(REGISTRY.boundStampTime(LOG_ID, KIND, DIGEST, nonce, entry, direct));
    }

    /// @notice Pays a supplier whose log is a member of a hub. Anyone may call it, with the last three
    /// arguments of `boundStampTimeVia`.
    function claimVia(bytes32 nonce, Inclusion calldata entry, Via calldata via) external {
        _payIfInTime(REGISTRY.boundStampTimeVia(LOG_ID, KIND, DIGEST, nonce, entry, via));
    }

    /// @notice Returns an unclaimed payment to the buyer, once the claim period is over.
    // slither-disable-next-line timestamp
    function refund() external {
        uint256 refundableFrom = DEADLINE + CLAIM_PERIOD;
        // forge-lint: disable-next-line(block-timestamp)
        if (block.timestamp < refundableFrom) revert TooEarly(refundableFrom);
        _settle(BUYER);
    }

    function _payIfInTime(uint64 time) private {
        if (time >= DEADLINE) revert TooLate(time, DEADLINE);
        _settle(SUPPLIER);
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
