// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Entries} from "../../src/Entries.sol";
import {Inclusion} from "../../src/IAnchorRegistry.sol";
import {IProofs, Via} from "../../src/IProofs.sol";
import {Prover, Tree} from "../support/Tree.sol";
import {vm} from "../support/Vm.sol";
import {WithProofs} from "../support/WithProofs.sol";

/// @notice What `Proofs` says of a hub's member, also when the hub or the member chooses its leaves in bad faith.
contract ViaTest is WithProofs {
    bytes32 private constant CAPSULE_HASH = keccak256("capsule");
    uint64 private constant CAPSULE_INDEX = 5;
    uint64 private constant EVENTS = 3;
    Tree private run = Prover.distinct(EVENTS);

    function setUp() public override {
        super.setUp();
        tree.first[CAPSULE_INDEX] = Entries.capsuleLeaf(EVENTS, run.root(EVENTS), CAPSULE_HASH);
        logHead(HEAD_INDEX, MEMBER_SIZE);
    }

    function test_theTimeIsThatOfTheHubsAnchorNamed() external {
        anchorHubTo(2);
        vm.warp(START + 60);
        anchorHubTo(5);
        _allGive(memberLogId, through(HEAD_INDEX, 2), START);
        _allGive(memberLogId, through(HEAD_INDEX, 5), START + 60);
    }

    function test_aHeadThatIsNotAnchoredYetGivesNoTime() external view {
        _allRefuse(
            memberLogId,
            through(HEAD_INDEX, 2),
            abi.encodeWithSelector(IProofs.NotAnchored.selector, hubLogId, 2, hub.root(2))
        );
    }

    function test_aLaterStampCannotUseAnEarlierHead() external {
        logHead(1, BOUND_INDEX);
        logHead(2, MEMBER_SIZE);
        anchorHubTo(2);
        vm.warp(START + 60);
        anchorHubTo(3);
        Inclusion memory entry = place(BOUND_INDEX, MEMBER_SIZE);
        vm.assertEq(_boundTime(entry, through(2, 3)), START + 60);

        Via memory earlier = through(1, 2);
        expectNotAnchored();
        _boundTime(entry, earlier);
    }

    function test_everyPartOfTheLogIdCounts() external {
        anchorHubTo(5);
        Via[3] memory others = _withOnePartChanged();
        for (uint256 i = 0; i < others.length; ++i) {
            bytes32 derived = idOf(others[i].hubLogId, others[i].origin, others[i].generation);
            _allRefuse(memberLogId, others[i], abi.encodeWithSelector(IProofs.WrongLog.selector, memberLogId, derived));
        }
    }

    function test_aHeadServesNoOtherHubOriginOrGeneration() external {
        anchorHubTo(5);
        Inclusion memory entry = place(STAMP_INDEX, MEMBER_SIZE);
        Via[3] memory others = _withOnePartChanged();
        for (uint256 i = 0; i < others.length; ++i) {
            bytes32 derived = idOf(others[i].hubLogId, others[i].origin, others[i].generation);
            expectNotAnchored();
            proofs.stampTimeVia(derived, Entries.BLAKE3, DIGEST, SALT, entry, others[i]);
        }
    }

    function test_neitherTheHubsIdNorTheLogsOwnIsTheMembers() external {
        anchorTo(MEMBER_SIZE);
        anchorHubTo(5);
        Via memory via = through(HEAD_INDEX, 5);
        _allRefuse(hubLogId, via, abi.encodeWithSelector(IProofs.WrongLog.selector, hubLogId, memberLogId));
        _allRefuse(logId, via, abi.encodeWithSelector(IProofs.WrongLog.selector, logId, memberLogId));
    }

    /// @dev Each of these paths also leads to the same root at size 8.
    function test_bothSizesCount() external {
        anchorHubTo(7);
        Inclusion memory entry = place(BOUND_INDEX, MEMBER_SIZE);
        Via memory via = through(HEAD_INDEX, 7);
        entry.size = 8;
        expectNotAnchored();
        _boundTime(entry, via);

        via.head.size = 8;
        _allRefuse(memberLogId, via, abi.encodeWithSelector(IProofs.NotAnchored.selector, hubLogId, 8, hub.root(7)));
    }

    function test_aDamagedPathInEitherTreeGivesNoTime() external {
        anchorHubTo(5);
        Inclusion memory entry = place(BOUND_INDEX, MEMBER_SIZE);
        Via memory via = through(HEAD_INDEX, 5);
        // These point into the arguments, so each change of a path below reaches the call.
        Inclusion[2] memory places = [entry, via.head];
        for (uint256 i = 0; i < places.length; ++i) {
            bytes32[] memory honest = places[i].path;
            bytes32[][] memory damaged = Prover.damaged(honest);
            for (uint256 j = 0; j < damaged.length; ++j) {
                places[i].path = damaged[j];
                if (damaged[j].length == honest.length) expectNotAnchored();
                else expectMalformed(places[i]);
                _boundTime(entry, via);
            }
            places[i].path = honest;
        }
        vm.assertEq(_boundTime(entry, via), START);
    }

    function test_onlyKindsOneToFourAreStampsWhateverTheMemberLogs() external {
        uint8[7] memory kinds = [0, 1, 4, 5, 16, 17, 18];
        for (uint64 i = 0; i < kinds.length; ++i) {
            tree.first[1 + i] = Entries.stampLeaf(kinds[i], DIGEST, SALT);
        }
        logHead(HEAD_INDEX, 8);
        anchorHubTo(2);
        Via memory via = through(HEAD_INDEX, 2);
        for (uint64 i = 0; i < kinds.length; ++i) {
            Inclusion memory entry = place(1 + i, 8);
            if (kinds[i] == 1 || kinds[i] == 4) {
                vm.assertEq(proofs.stampTimeVia(memberLogId, kinds[i], DIGEST, SALT, entry, via), START);
            } else {
                expectNotAStamp(kinds[i]);
                proofs.stampTimeVia(memberLogId, kinds[i], DIGEST, SALT, entry, via);
            }
        }
    }

    function test_aHeadsCommitmentUnderAnotherKindIsNoHead() external {
        bytes32 commitment = keccak256(abi.encodePacked(ORIGIN, uint64(0), MEMBER_SIZE, tree.root(MEMBER_SIZE)));
        hub.first[1] = Entries.leaf(Entries.HEAD, commitment);
        hub.first[2] = Entries.leaf(Entries.BLAKE3, commitment);
        anchorHubTo(3);
        Inclusion memory entry = place(BOUND_INDEX, MEMBER_SIZE);
        vm.assertEq(_boundTime(entry, through(1, 3)), START);

        Via memory via = through(2, 3);
        expectNotAnchored();
        _boundTime(entry, via);
    }

    /// @dev A path that does not fit yields the root zero, which must not match a head or capsule made for it.
    function test_aZeroRootCoversNothing() external {
        tree.first[CAPSULE_INDEX] = Entries.capsuleLeaf(MEMBER_SIZE, 0, CAPSULE_HASH);
        logHead(1, MEMBER_SIZE);
        hub.first[2] = Entries.headLeaf(ORIGIN, 0, MEMBER_SIZE, 0);
        anchorHubTo(3);
        Inclusion memory noPath = Inclusion({index: 0, size: MEMBER_SIZE, path: new bytes32[](0)});

        Via memory via = through(2, 3);
        expectMalformed(noPath);
        _boundTime(noPath, via);

        via = through(1, 3);
        Inclusion memory entry = place(CAPSULE_INDEX, MEMBER_SIZE);
        expectMalformed(noPath);
        proofs.eventTimeVia(memberLogId, "any event", noPath, CAPSULE_HASH, entry, via);
    }

    function test_theSaltOfAnUnboundStampIsNoNonce() external {
        anchorHubTo(2);
        Inclusion memory entry = place(STAMP_INDEX, MEMBER_SIZE);
        Via memory via = through(HEAD_INDEX, 2);
        expectNotAnchored();
        proofs.boundStampTimeVia(memberLogId, Entries.BLAKE3, DIGEST, SALT, entry, via);
    }

    function test_aRootLoggedUnderAnotherOriginHasATimeButNoBoundTime() external {
        hub.first[2] = Entries.headLeaf(~ORIGIN, 0, MEMBER_SIZE, tree.root(MEMBER_SIZE));
        anchorHubTo(3);
        bytes32 copier = idOf(hubLogId, ~ORIGIN, 0);
        Inclusion memory entry = place(BOUND_INDEX, MEMBER_SIZE);
        Via memory via = through(2, 3);
        via.origin = ~ORIGIN;

        bytes32 salt = Entries.boundSalt(ORIGIN, NONCE);
        vm.assertEq(proofs.stampTimeVia(copier, Entries.BLAKE3, DIGEST, salt, entry, via), START);
        expectNotAnchored();
        proofs.boundStampTimeVia(copier, Entries.BLAKE3, DIGEST, NONCE, entry, via);
    }

    /// @dev A known limit. Only an audit of the hub shows that its heads do not extend each other.
    function test_bothHistoriesThatAHubLoggedHaveATime() external {
        Inclusion memory inFirst = place(BOUND_INDEX, MEMBER_SIZE);
        tree.first[1] = keccak256("rewritten");
        logHead(2, MEMBER_SIZE);
        anchorHubTo(3);
        vm.assertEq(_boundTime(inFirst, through(HEAD_INDEX, 3)), START);
        vm.assertEq(_boundTime(place(BOUND_INDEX, MEMBER_SIZE), through(2, 3)), START);
    }

    function test_everyPartOfAnEventCounts() external {
        anchorHubTo(2);
        bytes32 leaf = run.leaf(1);
        Inclusion memory inRun = _inRun();
        Inclusion memory entry = place(CAPSULE_INDEX, MEMBER_SIZE);
        Via memory via = through(HEAD_INDEX, 2);
        expectNotAnchored();
        proofs.eventTimeVia(memberLogId, ~leaf, inRun, CAPSULE_HASH, entry, via);
        expectNotAnchored();
        proofs.eventTimeVia(memberLogId, leaf, inRun, ~CAPSULE_HASH, entry, via);

        // The path leads to the same root in a run of four events.
        inRun.size = 4;
        expectNotAnchored();
        proofs.eventTimeVia(memberLogId, leaf, inRun, CAPSULE_HASH, entry, via);
    }

    function _boundTime(Inclusion memory entry, Via memory via) private view returns (uint64) {
        return proofs.boundStampTimeVia(memberLogId, Entries.BLAKE3, DIGEST, NONCE, entry, via);
    }

    function _allGive(bytes32 pinned, Via memory via, uint64 time) private view {
        _allAnswer(pinned, via, true, abi.encode(time));
    }

    function _allRefuse(bytes32 pinned, Via memory via, bytes memory reason) private view {
        _allAnswer(pinned, via, false, reason);
    }

    /// @dev Asks each of the three functions about its record in the member's tree.
    function _allAnswer(bytes32 pinned, Via memory via, bool accepts, bytes memory expected) private view {
        bytes[3] memory calls;
        Inclusion memory entry = place(BOUND_INDEX, MEMBER_SIZE);
        calls[0] = abi.encodeCall(IProofs.boundStampTimeVia, (pinned, Entries.BLAKE3, DIGEST, NONCE, entry, via));
        entry = place(STAMP_INDEX, MEMBER_SIZE);
        calls[1] = abi.encodeCall(IProofs.stampTimeVia, (pinned, Entries.BLAKE3, DIGEST, SALT, entry, via));
        entry = place(CAPSULE_INDEX, MEMBER_SIZE);
        calls[2] = abi.encodeCall(IProofs.eventTimeVia, (pinned, run.leaf(1), _inRun(), CAPSULE_HASH, entry, via));
        for (uint256 i = 0; i < calls.length; ++i) {
            (bool accepted, bytes memory answer) = address(proofs).staticcall(calls[i]);
            vm.assertEq(accepted, accepts);
            vm.assertEq(answer, expected);
        }
    }

    function _withOnePartChanged() private view returns (Via[3] memory others) {
        others = [through(HEAD_INDEX, 5), through(HEAD_INDEX, 5), through(HEAD_INDEX, 5)];
        others[0].hubLogId = logId;
        others[1].origin = ~ORIGIN;
        others[2].generation = 1;
    }

    function _inRun() private view returns (Inclusion memory) {
        return Inclusion({index: 1, size: EVENTS, path: run.path(1, EVENTS)});
    }
}
