// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {DeliveryEscrow} from "../../examples/DeliveryEscrow.sol";
import {Entries} from "../../src/Entries.sol";
import {IAnchorRegistry, Inclusion} from "../../src/IAnchorRegistry.sol";
import {Via} from "../../src/IProofs.sol";
import {vm} from "../support/Vm.sol";
import {WithHub} from "../support/WithHub.sol";

/// @notice The test contract is the buyer.
contract DeliveryEscrowTest is WithHub {
    address private constant SUPPLIER = address(0xB1);
    uint64 private constant DEADLINE = START + 1 days;
    uint64 private constant REFUNDABLE = DEADLINE + 7 days;
    DeliveryEscrow private escrow;

    receive() external payable {}

    function setUp() public override {
        super.setUp();
        escrow = this.open(SUPPLIER, Entries.BLAKE3, DIGEST);
    }

    function open(address supplier, uint8 kind, bytes32 digest) external returns (DeliveryEscrow) {
        return new DeliveryEscrow{value: 1 ether}(registry, supplier, logId, kind, digest, DEADLINE);
    }

    function test_aTimelyAnchorPaysOnceEvenIfClaimedLater() external {
        vm.warp(DEADLINE - 1);
        anchorTo(5);
        vm.warp(REFUNDABLE);
        Inclusion memory entry = place(BOUND_INDEX, 5);
        vm.expectEmit(address(escrow));
        emit DeliveryEscrow.Settled(SUPPLIER, 1 ether);
        vm.prank(STRANGER);
        escrow.claim(NONCE, entry, directParts());
        vm.assertEq(SUPPLIER.balance, 1 ether);

        vm.expectRevert(abi.encodeWithSelector(DeliveryEscrow.AlreadySettled.selector));
        escrow.claim(NONCE, entry, directParts());
        vm.expectRevert(abi.encodeWithSelector(DeliveryEscrow.AlreadySettled.selector));
        escrow.refund();
    }

    function test_anAnchorAtTheDeadlineIsLate() external {
        vm.warp(DEADLINE);
        anchorTo(5);
        Inclusion memory entry = place(BOUND_INDEX, 5);
        vm.expectRevert(abi.encodeWithSelector(DeliveryEscrow.TooLate.selector, DEADLINE, DEADLINE));
        escrow.claim(NONCE, entry, directParts());
    }

    function test_anotherFileIsNotPaidFor() external {
        escrow = this.open(SUPPLIER, Entries.BLAKE3, ~DIGEST);
        anchorTo(5);
        Inclusion memory entry = place(BOUND_INDEX, 5);
        expectNotAnchored();
        escrow.claim(NONCE, entry, directParts());
    }

    function test_anAnchorOfAnotherLogIsNotPaidFor() external {
        logId = registry.createLog(ORIGIN, 1, OWNER, WRITER);
        anchorTo(5);
        Inclusion memory entry = place(BOUND_INDEX, 5);
        expectNotAnchored();
        escrow.claim(NONCE, entry, directParts());
    }

    function test_anUnboundStampIsNotPaidFor() external {
        anchorTo(5);
        Inclusion memory entry = place(STAMP_INDEX, 5);
        vm.assertEq(stampTime(entry), START);
        expectNotAnchored();
        escrow.claim(SALT, entry, directParts());
    }

    function test_aTimelyAnchorOfTheHubPaysOnce() external {
        _openForTheMember();
        vm.warp(DEADLINE - 1);
        anchorHubTo(3);
        Inclusion memory entry = place(BOUND_INDEX, MEMBER_SIZE);
        Via memory via = through(HEAD_INDEX, 3);
        escrow.claimVia(NONCE, entry, via);
        vm.assertEq(SUPPLIER.balance, 1 ether);

        vm.expectRevert(abi.encodeWithSelector(DeliveryEscrow.AlreadySettled.selector));
        escrow.claimVia(NONCE, entry, via);
    }

    function test_anAnchorOfTheHubAtTheDeadlineIsLate() external {
        _openForTheMember();
        vm.warp(DEADLINE);
        anchorHubTo(3);
        Inclusion memory entry = place(BOUND_INDEX, MEMBER_SIZE);
        Via memory via = through(HEAD_INDEX, 3);
        vm.expectRevert(abi.encodeWithSelector(DeliveryEscrow.TooLate.selector, DEADLINE, DEADLINE));
        escrow.claimVia(NONCE, entry, via);
    }

    function test_anUnboundStampIsNotPaidForThroughAHub() external {
        _openForTheMember();
        anchorHubTo(3);
        Inclusion memory entry = place(STAMP_INDEX, MEMBER_SIZE);
        Via memory via = through(HEAD_INDEX, 3);
        expectNotAnchored();
        escrow.claimVia(SALT, entry, via);
    }

    function test_onlyTheAgreedWayOfAnchoringIsPaidFor() external {
        anchorTo(MEMBER_SIZE);
        anchorHubTo(3);
        Inclusion memory entry = place(BOUND_INDEX, MEMBER_SIZE);
        Via memory via = through(HEAD_INDEX, 3);
        expectWrongLog();
        escrow.claimVia(NONCE, entry, via);

        _openForTheMember();
        expectWrongLog();
        escrow.claim(NONCE, entry, directParts());
    }

    function test_theBuyerIsRefundedAfterTheClaimPeriod() external {
        vm.warp(REFUNDABLE - 1);
        vm.expectRevert(abi.encodeWithSelector(DeliveryEscrow.TooEarly.selector, REFUNDABLE));
        escrow.refund();

        vm.warp(REFUNDABLE);
        uint256 before = address(this).balance;
        vm.prank(STRANGER);
        escrow.refund();
        vm.assertEq(address(this).balance, before + 1 ether);
    }

    function test_aRefusedPaymentLosesNothing() external {
        address refusesEther = address(registry);
        escrow = this.open(refusesEther, Entries.BLAKE3, DIGEST);
        anchorTo(5);
        Inclusion memory entry = place(BOUND_INDEX, 5);
        vm.expectRevert(abi.encodeWithSelector(DeliveryEscrow.PaymentFailed.selector, refusesEther));
        escrow.claim(NONCE, entry, directParts());
        vm.assertFalse(escrow.settled());
    }

    function test_termsThatCannotBeMetAreRefused() external {
        vm.expectRevert(abi.encodeWithSelector(DeliveryEscrow.ZeroSupplier.selector));
        this.open(address(0), Entries.BLAKE3, DIGEST);
        vm.expectRevert(abi.encodeWithSelector(IAnchorRegistry.NotAStamp.selector, Entries.CAPSULE));
        this.open(SUPPLIER, Entries.CAPSULE, DIGEST);
    }

    function _openForTheMember() private {
        logId = memberLogId;
        escrow = this.open(SUPPLIER, Entries.BLAKE3, DIGEST);
    }
}
