// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Entries} from "../../src/Entries.sol";
import {IAnchorRegistry, Inclusion} from "../../src/IAnchorRegistry.sol";
import {Prover, Tree} from "../support/Tree.sol";
import {vm} from "../support/Vm.sol";
import {WithLog} from "../support/WithLog.sol";

/// @notice What `stampTime` and `eventTime` say, also of a log whose keeper chooses its leaves in bad faith.
contract TimesTest is WithLog {
    bytes32 private constant CAPSULE_HASH = keccak256("capsule");
    uint64 private constant CAPSULE_INDEX = 5;
    Tree private run = Prover.distinct(6);

    function setUp() public override {
        super.setUp();
        tree.first[CAPSULE_INDEX] = Entries.capsuleLeaf(6, run.root(6), CAPSULE_HASH);
    }

    function test_theTimeIsThatOfTheAnchorNamed() external {
        anchorTo(3);
        vm.warp(START + 60);
        anchorTo(7);
        vm.assertEq(stampTime(place(STAMP_INDEX, 3)), START);
        vm.assertEq(stampTime(place(STAMP_INDEX, 7)), START + 60);
    }

    function test_aLaterStampCannotUseAnEarlierAnchor() external {
        anchorTo(2);
        vm.warp(START + 60);
        anchorTo(3);
        for (uint64 index = 0; index < 2; ++index) {
            Inclusion memory entry = place(index, 2);
            expectNotAnchored();
            stampTime(entry);
        }
    }

    function test_everyPartOfAStampCounts() external {
        anchorTo(7);
        Inclusion memory entry = place(STAMP_INDEX, 7);
        bytes32 sameOrigin = registry.createLog(ORIGIN, 1, OWNER, WRITER);
        expectNotAnchored();
        registry.stampTime(sameOrigin, Entries.BLAKE3, DIGEST, SALT, entry);
        expectNotAnchored();
        registry.stampTime(logId, Entries.SHA256, DIGEST, SALT, entry);
        expectNotAnchored();
        registry.stampTime(logId, Entries.BLAKE3, ~DIGEST, SALT, entry);
        expectNotAnchored();
        registry.stampTime(logId, Entries.BLAKE3, DIGEST, ~SALT, entry);
        expectNotAnchored();
        registry.stampTime(logId, Entries.BLAKE3, SALT, DIGEST, entry);

        // This path also leads to the anchored root at size 8, but size 8 was not anchored.
        entry.size = 8;
        expectNotAnchored();
        stampTime(entry);
    }

    function test_aDamagedPathGivesNoTime() external {
        anchorTo(7);
        Inclusion memory entry = place(STAMP_INDEX, 7);
        uint256 length = entry.path.length;
        bytes32[][] memory damaged = Prover.damaged(entry.path);
        for (uint256 i = 0; i < damaged.length; ++i) {
            entry.path = damaged[i];
            if (entry.path.length == length) expectNotAnchored();
            else expectMalformed(entry);
            stampTime(entry);
        }
    }

    function test_onlyKindsOneToFourAreStampsWhateverTheKeeperLogs() external {
        uint8[9] memory kinds = [0, 1, 2, 3, 4, 5, 16, 17, 255];
        for (uint64 i = 0; i < kinds.length; ++i) {
            tree.first.push(Entries.stampLeaf(kinds[i], DIGEST, SALT));
        }
        anchorTo(17);
        for (uint64 i = 0; i < kinds.length; ++i) {
            Inclusion memory entry = place(8 + i, 17);
            if (i >= 1 && i <= 4) {
                vm.assertEq(registry.stampTime(logId, kinds[i], DIGEST, SALT, entry), START);
            } else {
                vm.expectRevert(abi.encodeWithSelector(IAnchorRegistry.NotAStamp.selector, kinds[i]));
                registry.stampTime(logId, kinds[i], DIGEST, SALT, entry);
            }
        }
    }

    function test_aStampHiddenBelowALeafCannotBeReached() external {
        tree.first[1] = Prover.node(tree.leaf(STAMP_INDEX), Prover.FILLER);
        anchorTo(2);
        bytes32[] memory path = Prover.plus(Prover.plus(new bytes32[](0), Prover.FILLER), tree.leaf(0));
        Inclusion memory entry = Inclusion({index: 1, size: 2, path: path});
        expectMalformed(entry);
        stampTime(entry);
        expectNotAnchored();
        stampTime(Inclusion({index: 2, size: 4, path: path}));
    }

    /// @dev A known limit. The copier anchors knowing one hash of the other log, and learns the stamp later.
    function test_aGraftedSubtreeProvesExistenceNotAuthorship() external {
        bytes32 subtree = tree.span(2, 4);
        Inclusion memory entry = place(STAMP_INDEX, 4);

        logId = registry.createLog(~ORIGIN, 0, STRANGER, STRANGER);
        (, bytes32 genesis) = registry.head(logId);
        entry.path[1] = Prover.node(genesis, 0);
        submit(STRANGER, 4, Prover.node(entry.path[1], subtree), Prover.plus(new bytes32[](1), subtree));
        vm.assertEq(stampTime(entry), START);
    }

    function test_everyEventOfARunHasItsCapsulesTime() external {
        anchorTo(7);
        for (uint64 seq = 0; seq < 6; ++seq) {
            vm.assertEq(
                registry.eventTime(logId, run.leaf(seq), _inRun(seq), CAPSULE_HASH, place(CAPSULE_INDEX, 7)), START
            );
        }
    }

    function test_everyPartOfAnEventCounts() external {
        anchorTo(7);
        (bytes32 leaf, Inclusion memory inRun, Inclusion memory entry) =
            (run.leaf(1), _inRun(1), place(CAPSULE_INDEX, 7));
        expectNotAnchored();
        registry.eventTime(~logId, leaf, inRun, CAPSULE_HASH, entry);
        expectNotAnchored();
        registry.eventTime(logId, ~leaf, inRun, CAPSULE_HASH, entry);
        expectNotAnchored();
        registry.eventTime(logId, leaf, inRun, ~CAPSULE_HASH, entry);

        inRun.size = 7;
        expectNotAnchored();
        registry.eventTime(logId, leaf, inRun, CAPSULE_HASH, entry);
        (inRun.index, inRun.size) = (0, 6);
        expectNotAnchored();
        registry.eventTime(logId, leaf, inRun, CAPSULE_HASH, entry);
    }

    /// @dev A path that does not fit yields the root zero, which must not match a capsule made for it.
    function testFuzz_aCapsuleWithAZeroRootCoversNoEvent(bytes32 anyEvent) external {
        tree.first[1] = Entries.capsuleLeaf(0, 0, CAPSULE_HASH);
        tree.first[2] = Entries.capsuleLeaf(6, 0, CAPSULE_HASH);
        anchorTo(3);
        for (uint64 index = 1; index <= 2; ++index) {
            Inclusion memory inRun = Inclusion({index: 0, size: index == 1 ? 0 : 6, path: new bytes32[](0)});
            Inclusion memory entry = place(index, 3);
            expectMalformed(inRun);
            registry.eventTime(logId, anyEvent, inRun, CAPSULE_HASH, entry);
        }
    }

    function test_aCapsulesCommitmentUnderAnotherKindCoversNoEvent() external {
        bytes32 commitment = keccak256(abi.encodePacked(uint64(6), run.root(6), CAPSULE_HASH));
        tree.first[1] = Entries.leaf(Entries.BLAKE3, commitment);
        anchorTo(2);
        (bytes32 leaf, Inclusion memory inRun, Inclusion memory entry) = (run.leaf(1), _inRun(1), place(1, 2));
        expectNotAnchored();
        registry.eventTime(logId, leaf, inRun, CAPSULE_HASH, entry);
    }

    function _inRun(uint64 seq) private view returns (Inclusion memory) {
        return Inclusion({index: seq, size: 6, path: run.path(seq, 6)});
    }
}
