// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {IAnchorRegistry} from "../../src/IAnchorRegistry.sol";
import {vm} from "../support/Vm.sol";
import {WithLog} from "../support/WithLog.sol";

contract RolesTest is WithLog {
    address private constant HEIR = address(0xA4);
    address private constant NOBODY = address(0);
    bytes32 private constant SUCCESSOR = keccak256("successor");

    function test_theOwnerReplacesTheWriter() external {
        _assertRoles(OWNER, NOBODY, WRITER, false, 0);
        vm.expectEmit(address(registry));
        emit IAnchorRegistry.WriterSet(logId, HEIR);
        vm.prank(OWNER);
        registry.setWriter(logId, HEIR);
        _assertRoles(OWNER, NOBODY, HEIR, false, 0);

        (bytes32 root, bytes32[] memory proof) = (tree.root(3), tree.consistency(1, 3));
        vm.expectRevert(abi.encodeWithSelector(IAnchorRegistry.NotWriter.selector, WRITER, HEIR));
        submit(WRITER, 3, root, proof);
        submit(HEIR, 3, root, proof);
    }

    function test_theWriterCreatorAndHeirHaveNoSayOverTheLog() external {
        _offer(HEIR);
        address[4] memory others = [WRITER, address(this), HEIR, STRANGER];
        for (uint256 i = 0; i < others.length; ++i) {
            _assertOwnerCallsFail(
                others[i], abi.encodeWithSelector(IAnchorRegistry.NotOwner.selector, others[i], OWNER)
            );
        }
    }

    function test_ownershipPassesInTwoSteps() external {
        _offer(HEIR);
        _assertRoles(OWNER, HEIR, WRITER, false, 0);

        vm.expectEmit(address(registry));
        emit IAnchorRegistry.OwnershipTransferred(logId, OWNER, HEIR);
        vm.prank(HEIR);
        registry.acceptOwnership(logId);
        _assertRoles(HEIR, NOBODY, WRITER, false, 0);
        _assertOwnerCallsFail(OWNER, abi.encodeWithSelector(IAnchorRegistry.NotOwner.selector, OWNER, HEIR));
    }

    function test_anOfferCanBeReplacedOrWithdrawn() external {
        _offer(HEIR);
        _offer(STRANGER);
        _assertCannotAccept(HEIR, STRANGER);
        _offer(NOBODY);
        _assertCannotAccept(STRANGER, NOBODY);
    }

    function test_aRetiredLogIsFrozenAndStillProves() external {
        anchorTo(3);
        _offer(HEIR);
        vm.expectEmit(address(registry));
        emit IAnchorRegistry.Retired(logId, SUCCESSOR);
        vm.prank(OWNER);
        registry.retire(logId, SUCCESSOR);
        _assertRoles(OWNER, NOBODY, WRITER, true, SUCCESSOR);

        bytes memory retired = abi.encodeWithSelector(IAnchorRegistry.LogRetired.selector, logId);
        _assertOwnerCallsFail(OWNER, retired);
        vm.expectRevert(retired);
        vm.prank(HEIR);
        registry.acceptOwnership(logId);
        (bytes32 root, bytes32[] memory proof) = (tree.root(4), tree.consistency(3, 4));
        vm.expectRevert(retired);
        submit(WRITER, 4, root, proof);
        vm.expectRevert(abi.encodeWithSelector(IAnchorRegistry.LogExists.selector, logId));
        registry.createLog(ORIGIN, 0, OWNER, WRITER);

        vm.assertEq(stampTime(place(STAMP_INDEX, 3)), START);
    }

    function test_aLogMayEndWithoutASuccessorButNotSucceedItself() external {
        vm.expectRevert(abi.encodeWithSelector(IAnchorRegistry.OwnSuccessor.selector, logId));
        vm.prank(OWNER);
        registry.retire(logId, logId);

        vm.prank(OWNER);
        registry.retire(logId, 0);
        _assertRoles(OWNER, NOBODY, WRITER, true, 0);
    }

    function _offer(address to) private {
        vm.expectEmit(address(registry));
        emit IAnchorRegistry.OwnershipOffered(logId, to);
        vm.prank(OWNER);
        registry.transferOwnership(logId, to);
    }

    function _assertCannotAccept(address sender, address pending) private {
        vm.expectRevert(abi.encodeWithSelector(IAnchorRegistry.NotPendingOwner.selector, sender, pending));
        vm.prank(sender);
        registry.acceptOwnership(logId);
    }

    function _assertOwnerCallsFail(address sender, bytes memory expected) private {
        bytes[3] memory calls = [
            abi.encodeCall(IAnchorRegistry.setWriter, (logId, sender)),
            abi.encodeCall(IAnchorRegistry.transferOwnership, (logId, sender)),
            abi.encodeCall(IAnchorRegistry.retire, (logId, 0))
        ];
        for (uint256 i = 0; i < calls.length; ++i) {
            vm.prank(sender);
            (bool accepted, bytes memory reason) = address(registry).call(calls[i]);
            vm.assertFalse(accepted);
            vm.assertEq(reason, expected);
        }
    }

    function _assertRoles(address owner, address pending, address writer, bool retired, bytes32 next) private view {
        (bool found, bytes memory roles) = address(registry).staticcall(abi.encodeCall(IAnchorRegistry.roles, (logId)));
        vm.assertTrue(found);
        vm.assertEq(roles, abi.encode(owner, pending, writer, retired, next));
    }
}
